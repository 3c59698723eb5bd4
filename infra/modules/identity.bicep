// The app's identity. It is user-assigned so that its roles are in place before the app first starts.

param name string
param location string

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
}

output name string = identity.name
output principalId string = identity.properties.principalId
output clientId string = identity.properties.clientId
