package embedded

import (
	"context"
	"strings"
	"time"

	"go.temporal.io/server/common/api"
	"go.temporal.io/server/common/primitives"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// The server's own ports take only this process. Other programs come to a port that passes each call through a guard.

// Call is one that has come to that port. Its guard may change the request.
type Call struct {
	// Method is its bare name, such as StartWorkflowExecution.
	Method            string
	ReadOnly          bool
	Request, Response proto.Message
}

// Guard refuses a call, or passes it on. pass fills in the response.
type Guard func(ctx context.Context, call Call, pass func() error) error

// maxResponseBytes is what Temporal's own clients take.
const maxResponseBytes = 128 << 20

// Open begins to serve the port.
func (s *Server) Open(guard Guard) error {
	frontend, err := s.node.Dial(grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)))
	if err != nil {
		return err
	}
	relay := func(_ any, stream grpc.ServerStream) error { return relayCall(stream, frontend, guard) }
	// The SDKs ping every 30s, which gRPC's default would take for abuse.
	pings := keepalive.EnforcementPolicy{MinTime: 10 * time.Second, PermitWithoutStream: true}
	server := grpc.NewServer(grpc.UnknownServiceHandler(relay), grpc.KeepaliveEnforcementPolicy(pings))
	go func() { _ = server.Serve(s.port) }() // which returns when it is stopped
	s.closePort = func() {
		server.Stop()
		_ = frontend.Close()
	}
	return nil
}

// passedOn is all the metadata that the server gets.
var passedOn = []string{"client-name", "client-version", "supported-server-versions", "supported-features", "temporal-namespace"}

func relayCall(stream grpc.ServerStream, frontend *grpc.ClientConn, guard Guard) error {
	path, _ := grpc.MethodFromServerStream(stream)
	call, known := callTo(path)
	if !known {
		return status.Error(codes.Unimplemented, "this port serves Temporal's WorkflowService, OperatorService and health check, and no such call")
	}
	if err := stream.RecvMsg(call.Request); err != nil {
		return err
	}
	ctx := stream.Context()
	onward := metadata.MD{}
	for _, name := range passedOn {
		onward.Set(name, metadata.ValueFromIncomingContext(ctx, name)...)
	}
	pass := func() error {
		return frontend.Invoke(metadata.NewOutgoingContext(ctx, onward), path, call.Request, call.Response)
	}
	if err := guard(ctx, call, pass); err != nil {
		return err
	}
	return stream.SendMsg(call.Response)
}

func callTo(path string) (call Call, known bool) {
	isHealthCheck := path == grpc_health_v1.Health_Check_FullMethodName
	if !isHealthCheck && !strings.HasPrefix(path, api.WorkflowServicePrefix) && !strings.HasPrefix(path, api.OperatorServicePrefix) {
		return call, false
	}
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(strings.ReplaceAll(path[1:], "/", "."))) // nil if there is none
	method, known := found.(protoreflect.MethodDescriptor)
	if !known {
		return call, false
	}
	request, requestErr := protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())
	response, responseErr := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if requestErr != nil || responseErr != nil {
		return call, false
	}
	return Call{
		Method: string(method.Name()), ReadOnly: api.GetMethodMetadata(path).Access == api.AccessReadOnly,
		Request: request.New().Interface(), Response: response.New().Interface(),
	}, true
}

// SystemNamespace is where the server runs workflows of its own.
const SystemNamespace = primitives.SystemLocalNamespace
