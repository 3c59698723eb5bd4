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
