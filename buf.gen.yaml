version: v2
plugins:
  - {local: protoc-gen-go, out: api, opt: paths=source_relative}
  - {local: protoc-gen-go-grpc, out: api, opt: paths=source_relative}
  - {local: protoc-gen-connect-go, out: api, opt: [paths=source_relative, simple]}
