// Application Insights, and an alert on the outcomes that only an operator can mend.

param token string
param location string
param appId string
param alertEmail string

var role = loadJsonContent('roles.json')['Monitoring Metrics Publisher']

// The app logs one line of JSON for each run.
var query = '''
traces
| extend line = parse_json(message)
| where tostring(line.blobgate) == "run" and tostring(line.status) in ("error", "unrouted")
'''

resource workspace 'Microsoft.OperationalInsights/workspaces@2023-09-01' = {
  name: 'log-${token}'
  location: location
  properties: { sku: { name: 'PerGB2018' }, retentionInDays: 30 }
}

resource insights 'Microsoft.Insights/components@2020-02-02' = {
  name: 'appi-${token}'
  location: location
  kind: 'web'
  properties: { Application_Type: 'web', WorkspaceResourceId: workspace.id, DisableLocalAuth: true }
}

resource mayPublish 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: insights
  name: guid(insights.id, appId, role)
  properties: {
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    principalId: appId
    principalType: 'ServicePrincipal'
  }
}

resource operators 'Microsoft.Insights/actionGroups@2023-01-01' = if (!empty(alertEmail)) {
  name: 'operators-${token}'
  location: 'global'
  properties: {
    enabled: true
    groupShortName: 'blobgate'
    emailReceivers: [{ name: 'operator', emailAddress: alertEmail, useCommonAlertSchema: true }]
  }
}

resource errors 'Microsoft.Insights/scheduledQueryRules@2022-06-15' = {
  name: 'errors-${token}'
  location: location
  properties: {
    displayName: 'blobgate could not check a file'
    description: 'A file got the status error or unrouted. Its result and its page say what to mend.'
    enabled: true
    severity: 1
    scopes: [insights.id]
    evaluationFrequency: 'PT5M'
    windowSize: 'PT5M'
    skipQueryValidation: true // A new workspace has no tables yet.
    criteria: {
      allOf: [
        {
          query: query
          timeAggregation: 'Count'
          operator: 'GreaterThan'
          threshold: 0
        }
      ]
    }
    actions: { actionGroups: empty(alertEmail) ? [] : [operators.id] }
  }
}

output connectionString string = insights.properties.ConnectionString
