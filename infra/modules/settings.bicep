// Writing app settings replaces them all. Merging keeps those that an operator added, such as alert addresses.
// It is a module of its own because one template cannot both read and write them.

param appName string
param wanted object

@secure()
param current object

resource settings 'Microsoft.Web/sites/config@2023-12-01' = {
  name: '${appName}/appsettings'
  properties: union(current, wanted)
}
