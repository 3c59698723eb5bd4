// The function app, on Flex Consumption, with the config share mounted.

param token string
param location string
param identityName string
param shareAccountName string
param subnetId string
param instanceMemoryMB int
param maximumInstanceCount int
param pythonVersion string
param settings object

var hostName = 'host${token}'
var mountPath = '/mounts/config'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: identityName
}

resource shareAccount 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: shareAccountName
}

// The code and the function keys are kept apart from the account that senders write to.
module host 'account.bicep' = {
  name: 'host-account'
  params: { name: hostName, location: location }
}

resource packages 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' = {
  name: '${hostName}/default/packages'
  properties: { publicAccess: 'None' }
  dependsOn: [host]
}

module hostRoles 'grant.bicep' = {
  name: 'host-roles'
  params: {
    accountName: hostName
    principalId: identity.properties.principalId
    roles: ['Storage Blob Data Owner', 'Storage Queue Data Contributor']
  }
  dependsOn: [host]
}

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: 'plan-${token}'
  location: location
  kind: 'functionapp'
  sku: { name: 'FC1', tier: 'FlexConsumption' }
  properties: { reserved: true }
}

resource app 'Microsoft.Web/sites@2023-12-01' = {
  name: 'blobgate-${token}'
  location: location
  kind: 'functionapp,linux'
  tags: { 'azd-service-name': 'app' }
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    keyVaultReferenceIdentity: identity.id
    virtualNetworkSubnetId: empty(subnetId) ? null : subnetId
    siteConfig: { minTlsVersion: '1.2' }
    functionAppConfig: {
      deployment: {
        storage: {
          type: 'blobContainer'
          value: '${host.outputs.endpoints.blob}packages'
          authentication: { type: 'UserAssignedIdentity', userAssignedIdentityResourceId: identity.id }
        }
      }
      scaleAndConcurrency: { instanceMemoryMB: instanceMemoryMB, maximumInstanceCount: maximumInstanceCount }
      runtime: { name: 'python', version: pythonVersion }
    }
  }
  dependsOn: [packages, hostRoles]
}

resource mount 'Microsoft.Web/sites/config@2023-12-01' = {
  parent: app
  name: 'azurestorageaccounts'
  properties: {
    config: {
      type: 'AzureFiles'
      accountName: shareAccountName
      shareName: 'config'
      mountPath: mountPath
      accessKey: shareAccount.listKeys().keys[0].value
    }
  }
}

module appSettings 'settings.bicep' = {
  name: 'app-settings'
  params: {
    appName: app.name
    current: list('${app.id}/config/appsettings', '2023-12-01').properties
    wanted: union(settings, {
      AzureWebJobsStorage__blobServiceUri: host.outputs.endpoints.blob
      AzureWebJobsStorage__queueServiceUri: host.outputs.endpoints.queue
      AzureWebJobsStorage__credential: 'managedidentity'
      AzureWebJobsStorage__clientId: identity.properties.clientId
      ROOT_FOLDER_PATH: mountPath
      // The rest is for the Functions host and its worker. An instance may see more memory than it is allowed.
      CHECK_MEMORY_MB: string(instanceMemoryMB - 600)
    })
  }
  dependsOn: [mount]
}

output name string = app.name
output url string = 'https://${app.properties.defaultHostName}'
