// The Data Docs website. It has an account of its own because a firewall covers a whole account.

param name string
param location string
param allowedIps array
param subnetId string
param writers array

var firewall = {
  defaultAction: 'Deny'
  bypass: 'None'
  // Storage refuses a single address that is written as a range.
  ipRules: map(allowedIps, entry => { value: replace(entry, '/32', '') })
  virtualNetworkRules: [{ id: subnetId }]
}

module account 'account.bicep' = {
  name: 'site-account'
  params: { name: name, location: location, firewall: empty(allowedIps) ? { defaultAction: 'Allow' } : firewall }
}

#disable-next-line BCP081 // The first version with staticWebsite is newer than some compilers.
resource blobs 'Microsoft.Storage/storageAccounts/blobServices@2025-08-01' = {
  name: '${name}/default'
  properties: { staticWebsite: { enabled: true, indexDocument: 'index.html' } }
  dependsOn: [account]
}

resource web 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' = {
  parent: blobs
  name: '$web'
  properties: { publicAccess: 'None' }
}

module roles 'grant.bicep' = [
  for (writer, number) in writers: {
    name: 'site-writer-${number}'
    params: {
      accountName: name
      principalId: writer.id
      principalType: writer.type
      roles: ['Storage Blob Data Contributor']
    }
    dependsOn: [account]
  }
]

output blobUri string = account.outputs.endpoints.blob
output webUri string = account.outputs.endpoints.web
