// The topic that carries the verdicts. Downstream systems subscribe to it.

param name string
param location string
param senders array

var role = loadJsonContent('roles.json')['EventGrid Data Sender']

#disable-next-line BCP081 // The first stable version with a TLS floor is newer than some compilers.
resource topic 'Microsoft.EventGrid/topics@2025-02-15' = {
  name: name
  location: location
  properties: { inputSchema: 'CloudEventSchemaV1_0', disableLocalAuth: true, minimumTlsVersionAllowed: '1.2' }
}

resource maySend 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for sender in senders: {
    scope: topic
    name: guid(topic.id, sender.id, role)
    properties: {
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
      principalId: sender.id
      principalType: empty(sender.type) ? null : sender.type
    }
  }
]

output id string = topic.id
output endpoint string = topic.properties.endpoint
