// A storage account with TLS 1.2, no public containers, and no keys unless asked.

param name string
param location string
param allowKeys bool = false
param firewall object = { defaultAction: 'Allow' }

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: name
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    minimumTlsVersion: 'TLS1_2'
    supportsHttpsTrafficOnly: true
    allowBlobPublicAccess: false
    allowSharedKeyAccess: allowKeys
    defaultToOAuthAuthentication: !allowKeys
    networkAcls: firewall
  }
}

output endpoints object = account.properties.primaryEndpoints
