// What blobgate needs inside the data account. The account may be the user's own, so its settings are left alone.

param name string
param appId string
param operatorId string

var containerNames = ['data', 'output', 'runs', 'dead-letters']
var queueNames = ['validate', 'validate-poison']

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: name
}

resource containers 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' = [
  for container in containerNames: {
    name: '${name}/default/${container}'
    properties: { publicAccess: 'None' }
  }
]

resource queues 'Microsoft.Storage/storageAccounts/queueServices/queues@2023-05-01' = [
  for queue in queueNames: {
    name: '${name}/default/${queue}'
  }
]

// The blob trigger asks for Owner. It is on the account because routes may copy files to any container.
module appRoles 'grant.bicep' = {
  name: 'data-app-${uniqueString(name, appId)}'
  params: {
    accountName: name
    principalId: appId
    roles: ['Storage Blob Data Owner', 'Storage Queue Data Contributor']
  }
}

module operatorRoles 'grant.bicep' = if (!empty(operatorId)) {
  name: 'data-operator-${uniqueString(name, operatorId)}'
  params: {
    accountName: name
    principalId: operatorId
    principalType: ''
    roles: ['Storage Blob Data Contributor', 'Storage Queue Data Contributor']
  }
}

output location string = account.location
output blobUri string = account.properties.primaryEndpoints.blob
output queueUri string = account.properties.primaryEndpoints.queue
