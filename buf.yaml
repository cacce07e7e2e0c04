version: v2
modules:
  - path: api
lint:
  use: [STANDARD]
  ignore: [api/google]
breaking:
  use: [FILE]
