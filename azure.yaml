# `azd up` lints the rules, makes the resources, deploys the code, pushes the rules, subscribes the app to storage
# events and builds the site. Run it where `blobgate` and `az` are on PATH, and both az and azd are signed in.
name: blobgate
services:
  app:
    project: .
    language: python
    host: function
hooks:
  preprovision:
    posix:
      shell: sh
      run: blobgate lint
      interactive: true
    windows:
      shell: pwsh
      run: blobgate lint; exit $LASTEXITCODE
      interactive: true
  postdeploy:
    posix:
      shell: sh
      run: blobgate push && blobgate connect
      interactive: true
    windows:
      shell: pwsh
      run: blobgate push; if ($?) { blobgate connect }; exit $LASTEXITCODE
      interactive: true
  # azd down deletes every resource group that the template has touched, with all that is in it.
  predown:
    posix:
      shell: sh
      run: |
        if [ -n "$DATA_ACCOUNT_ID" ]; then
          echo "azd down would delete your data account's group too. Use: az group delete --name rg-$AZURE_ENV_NAME"
          exit 1
        fi
      interactive: true
    windows:
      shell: pwsh
      run: |
        if ($env:DATA_ACCOUNT_ID) {
          echo "azd down would delete your data account's group too. Use: az group delete --name rg-$env:AZURE_ENV_NAME"
          exit 1
        }
      interactive: true
