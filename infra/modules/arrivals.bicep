// The data account's system topic, and its right to deliver. subscriptions.bicep subscribes to it later.

param accountName string
param location string

@description('A system topic that the account has already. It must have a system-assigned identity.')
param existingName string

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: accountName
}

resource newTopic 'Microsoft.EventGrid/systemTopics@2022-06-15' = if (empty(existingName)) {
  name: '${accountName}-events'
  location: location
  identity: { type: 'SystemAssigned' }
  properties: { source: account.id, topicType: 'Microsoft.Storage.StorageAccounts' }
}

resource oldTopic 'Microsoft.EventGrid/systemTopics@2022-06-15' existing = if (!empty(existingName)) {
  name: existingName
}

#disable-next-line BCP318 // Each exists exactly when it is read.
var principalId = empty(existingName) ? newTopic.identity.principalId : oldTopic.identity.principalId

// To put events on the queue, and to keep those that it could not deliver.
module roles 'grant.bicep' = {
  name: 'data-events-${uniqueString(accountName)}'
  params: {
    accountName: accountName
    principalId: principalId
    roles: ['Storage Queue Data Message Sender', 'Storage Blob Data Contributor']
  }
}

output name string = empty(existingName) ? newTopic.name : existingName
