# From the repository's root:
#   docker build -f deployments/Dockerfile --build-arg VERSION=v1.0.0 -t hookgov:v1.0.0 .
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN --mount=type=cache,target=/go/pkg/mod go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /out/hookgov ./cmd/hookgov \
    && mkdir /out/data

# The base has CA certificates, and no shell.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /out/hookgov /usr/local/bin/hookgov
# Without an outside database and Temporal, mount a volume here. It takes this folder's owner.
COPY --from=build --chown=65532:65532 /out/data /var/lib/hookgov
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
# Listening beyond loopback needs HOOKGOV_OPERATOR_TOKEN.
ENV HOOKGOV_DATA_DIR=/var/lib/hookgov HOOKGOV_LISTEN=0.0.0.0:7400
EXPOSE 7400
ENTRYPOINT ["/usr/local/bin/hookgov"]
CMD ["serve"]
