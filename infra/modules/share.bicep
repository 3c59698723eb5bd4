// The config share. Mounting it takes an account key, so it has an account that holds nothing else.

param name string
param location string

module account 'account.bicep' = {
  name: 'share-account'
  params: { name: name, location: location, allowKeys: true }
}

// blobgate push keeps each file that it replaces or removes in the second share.
resource shares 'Microsoft.Storage/storageAccounts/fileServices/shares@2023-05-01' = [
  for share in ['config', 'replaced']: {
    name: '${name}/default/${share}'
    properties: { shareQuota: 5 }
    dependsOn: [account]
  }
]

output accountName string = name
