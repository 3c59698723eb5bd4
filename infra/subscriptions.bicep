// Sends the data account's events to the app. Deployed into that account's resource group, after the code: the
// webhook's key exists only once the host has seen the blob trigger, and Event Grid calls the webhook to check it.

param subscriptionId string
param appGroup string
param appName string
param accountName string
param systemTopicName string

resource app 'Microsoft.Web/sites@2023-12-01' existing = {
  scope: resourceGroup(subscriptionId, appGroup)
  name: appName
}

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: accountName
}

resource topic 'Microsoft.EventGrid/systemTopics@2022-06-15' existing = {
  name: systemTopicName
}

var watched = '/blobServices/default/containers/data/blobs/'
// Data Lake and SFTP announce a file when it is opened, SFTP also while it is written, and both when it is whole.
var finished = { key: 'data.api', operatorType: 'StringNotIn', values: ['CreateFile', 'SftpCreate', 'SftpWrite'] }
var retryPolicy = { maxDeliveryAttempts: 30, eventTimeToLiveInMinutes: 1440 }
var deadLetters = {
  identity: { type: 'SystemAssigned' }
  deadLetterDestination: {
    endpointType: 'StorageBlob'
    properties: { resourceId: account.id, blobContainerName: 'dead-letters' }
  }
}

resource toBlobTrigger 'Microsoft.EventGrid/systemTopics/eventSubscriptions@2022-06-15' = {
  parent: topic
  name: 'blobgate-created'
  properties: {
    destination: {
      endpointType: 'WebHook'
      properties: {
        endpointUrl: 'https://${app.properties.defaultHostName}/runtime/webhooks/blobs?functionName=Host.Functions.gx_validate_blob&code=${listKeys('${app.id}/host/default', '2023-12-01').systemKeys.blobs_extension}'
      }
    }
    eventDeliverySchema: 'EventGridSchema'
    filter: {
      includedEventTypes: ['Microsoft.Storage.BlobCreated']
      subjectBeginsWith: watched
      advancedFilters: [finished, { key: 'subject', operatorType: 'StringNotContains', values: ['#'] }]
    }
    retryPolicy: retryPolicy
    deadLetterWithResourceIdentity: deadLetters
  }
}

// The blob trigger knows nothing of renames, and cuts a name at "#". Those events go to the queue.
var byQueue = [
  { name: 'blobgate-renamed', type: 'Microsoft.Storage.BlobRenamed', filters: [] }
  {
    name: 'blobgate-created-with-hash'
    type: 'Microsoft.Storage.BlobCreated'
    filters: [finished, { key: 'subject', operatorType: 'StringContains', values: ['#'] }]
  }
]

@batchSize(1)
resource toQueue 'Microsoft.EventGrid/systemTopics/eventSubscriptions@2022-06-15' = [
  for kind in byQueue: {
    parent: topic
    name: kind.name
    properties: {
      deliveryWithResourceIdentity: {
        identity: { type: 'SystemAssigned' }
        destination: {
          endpointType: 'StorageQueue'
          properties: { resourceId: account.id, queueName: 'validate', queueMessageTimeToLiveInSeconds: -1 }
        }
      }
      eventDeliverySchema: 'EventGridSchema'
      filter: { includedEventTypes: [kind.type], subjectBeginsWith: watched, advancedFilters: kind.filters }
      retryPolicy: retryPolicy
      deadLetterWithResourceIdentity: deadLetters
    }
    dependsOn: [toBlobTrigger]
  }
]
