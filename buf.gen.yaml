version: v2
inputs:
  - {directory: ., paths: [api/hookgov]}
plugins:
  - {local: protoc-gen-go, out: api, opt: paths=source_relative}
  - {local: protoc-gen-go-grpc, out: api, opt: paths=source_relative}
  - {local: protoc-gen-connect-go, out: api, opt: [paths=source_relative, simple]}
  - {local: protoc-gen-openapi, out: internal/apiserver/openapi, strategy: all, opt: [naming=proto, enum_type=string, title=hookgov, version=v1]}
