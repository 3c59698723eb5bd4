// Every resource but the storage events' subscriptions, which need running code: see subscriptions.bicep.
targetScope = 'subscription'

@description('Names the resource group, rg-<name>, and makes the other names unique.')
@minLength(1)
@maxLength(40)
param environmentName string

@description('A region that has Flex Consumption: az functionapp list-flexconsumption-locations')
param location string

@description('The resource id of a storage account of yours that files arrive in. By default a new one is made.')
param dataAccountId string = ''

@description('The name of that account\'s Event Grid system topic, if it has one: an account can have only one.')
param systemTopicName string = ''

@description('Public IPv4 addresses or ranges, with commas between, that alone may open the site. By default anyone may.')
param siteAllowedIps string = ''

@description('Who is mailed when a file gets the status error or unrouted.')
param alertEmail string = ''

@description('The object id of the person or group that may upload files, read results and run blobgate doctor.')
param operatorId string = ''

@allowed([2048, 4096])
param instanceMemoryMB int = 2048

@minValue(1)
@maxValue(1000)
param maximumInstanceCount int = 40

@allowed(['3.11', '3.12', '3.13'])
param pythonVersion string = '3.12'

var token = uniqueString(subscription().id, environmentName, location)
var allowedIps = filter(split(replace(siteAllowedIps, ' ', ''), ','), entry => !empty(entry))

// /subscriptions/<2>/resourceGroups/<4>/providers/Microsoft.Storage/storageAccounts/<8>
var given = split(dataAccountId, '/')
var dataSubscription = given[?2] ?? subscription().subscriptionId
var dataGroup = given[?4] ?? 'rg-${environmentName}'
var dataName = given[?8] ?? 'data${token}'

resource group 'Microsoft.Resources/resourceGroups@2023-07-01' = {
  name: 'rg-${environmentName}'
  location: location
  tags: { 'azd-env-name': environmentName }
}

module identity 'modules/identity.bicep' = {
  scope: group
  name: 'identity'
  params: { name: 'id-${token}', location: location }
}

var writers = concat(
  [{ id: identity.outputs.principalId, type: 'ServicePrincipal' }],
  empty(operatorId) ? [] : [{ id: operatorId, type: '' }]
)

module newDataAccount 'modules/account.bicep' = if (empty(dataAccountId)) {
  scope: group
  name: 'data-account'
  params: { name: dataName, location: location }
}

module data 'modules/data.bicep' = {
  scope: resourceGroup(dataSubscription, dataGroup)
  name: 'data-${token}'
  params: { name: dataName, appId: identity.outputs.principalId, operatorId: operatorId }
  dependsOn: [newDataAccount]
}

module arrivals 'modules/arrivals.bicep' = {
  scope: resourceGroup(dataSubscription, dataGroup)
  name: 'arrivals-${token}'
  params: { accountName: dataName, location: data.outputs.location, existingName: systemTopicName }
}

module share 'modules/share.bicep' = {
  scope: group
  name: 'share'
  params: { name: 'rules${token}', location: location }
}

module network 'modules/network.bicep' = if (!empty(allowedIps)) {
  scope: group
  name: 'network'
  params: { name: 'vnet-${token}', location: location }
}

#disable-next-line BCP318 // The module exists exactly when it is read.
var subnetId = empty(allowedIps) ? '' : network.outputs.subnetId

module site 'modules/site.bicep' = {
  scope: group
  name: 'site'
  params: { name: 'site${token}', location: location, allowedIps: allowedIps, subnetId: subnetId, writers: writers }
}

module topic 'modules/topic.bicep' = {
  scope: group
  name: 'topic'
  params: { name: 'verdicts-${token}', location: location, senders: writers }
}

module monitor 'modules/monitor.bicep' = {
  scope: group
  name: 'monitor'
  params: { token: token, location: location, appId: identity.outputs.principalId, alertEmail: alertEmail }
}

module app 'modules/app.bicep' = {
  scope: group
  name: 'app'
  params: {
    token: token
    location: location
    identityName: identity.outputs.name
    shareAccountName: share.outputs.accountName
    subnetId: subnetId
    instanceMemoryMB: instanceMemoryMB
    maximumInstanceCount: maximumInstanceCount
    pythonVersion: pythonVersion
    settings: {
      DATA_STORAGE__blobServiceUri: data.outputs.blobUri
      DATA_STORAGE__queueServiceUri: data.outputs.queueUri
      DATA_STORAGE__credential: 'managedidentity'
      DATA_STORAGE__clientId: identity.outputs.clientId
      DATA_DOC_STORAGE__blobServiceUri: site.outputs.blobUri
      DATA_DOC_STORAGE__credential: 'managedidentity'
      DATA_DOC_STORAGE__clientId: identity.outputs.clientId
      STATIC_WEB_URL: site.outputs.webUri
      EVENT_GRID_ENDPOINT: topic.outputs.endpoint
      ENVIRONMENT: environmentName
      APPLICATIONINSIGHTS_CONNECTION_STRING: monitor.outputs.connectionString
      APPLICATIONINSIGHTS_AUTHENTICATION_STRING: 'ClientId=${identity.outputs.clientId};Authorization=AAD'
    }
  }
}

// blobgate push, connect and doctor find the deployment by these. None is a secret.
output AZURE_SUBSCRIPTION_ID string = subscription().subscriptionId
output AZURE_RESOURCE_GROUP string = group.name
output BLOBGATE_APP string = app.outputs.name
output BLOBGATE_APP_URL string = app.outputs.url
output BLOBGATE_RULES_ACCOUNT string = share.outputs.accountName
output BLOBGATE_DATA_SUBSCRIPTION string = dataSubscription
output BLOBGATE_DATA_GROUP string = dataGroup
output BLOBGATE_DATA_ACCOUNT string = dataName
output BLOBGATE_SYSTEM_TOPIC string = arrivals.outputs.name
output BLOBGATE_TOPIC_ID string = topic.outputs.id
