packages:
  # Listed so that Changesets versions the root package too.
  - .
  - tools/*
  - test

# ssh2's native cipher binding is optional, but uploads are much faster with it.
onlyBuiltDependencies:
  - ssh2
ignoredBuiltDependencies:
  - '@parcel/watcher'
  - '@swc/core'
  - cpu-features
  - esbuild
  - unrs-resolver
