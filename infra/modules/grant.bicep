// Roles on a whole storage account.

param accountName string
param principalId string
param roles array

@description('Naming it spares a lookup that fails for an identity made a moment ago. Empty for a person or group.')
param principalType string = 'ServicePrincipal'

var ids = loadJsonContent('roles.json')

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
  name: accountName
}

resource assignments 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in roles: {
    scope: account
    name: guid(account.id, principalId, role)
    properties: {
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', ids[role])
      principalId: principalId
      principalType: empty(principalType) ? null : principalType
    }
  }
]
