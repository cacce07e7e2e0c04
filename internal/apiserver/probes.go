package apiserver

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
)

const (
	healthServiceName = grpchealth.HealthV1ServiceName
	// maxSmallRequestBytes bounds health checks and reflection, which carry one name.
	maxSmallRequestBytes = 4 << 10
)

func serveAlive(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func (s *server) serveReady(w http.ResponseWriter, r *http.Request) {
	if !s.ready(r.Context()) {
		http.Error(w, "not ready", http.StatusServiceUnavailable)
		return
	}
	serveAlive(w, r)
}

// ready keeps the cause for the log, since anyone may ask.
func (s *server) ready(ctx context.Context) bool {
	if s.Running.Err() != nil {
		return false
	}
	err := s.Ready(ctx)
	if err != nil {
		s.Log.InfoContext(ctx, "not ready", "error", err)
	}
	return err == nil
}

func (s *server) grpcHealth() (string, http.Handler) {
	path, handler := grpchealth.NewHandler(healthChecker{s}, connect.WithReadMaxBytes(maxSmallRequestBytes))
	return path, http.MaxBytesHandler(handler, 2*maxSmallRequestBytes)
}

// healthChecker gives every service the health of the whole process.
type healthChecker struct{ server *server }

func (h healthChecker) Check(ctx context.Context, request *grpchealth.CheckRequest) (*grpchealth.CheckResponse, error) {
	if request.Service != "" && !isService(request.Service) {
		return nil, connect.NewError(connect.CodeNotFound, errors.New("there is no such service; name none to ask about the whole server"))
	}
	if !h.server.ready(ctx) {
		return &grpchealth.CheckResponse{Status: grpchealth.StatusNotServing}, nil
	}
	return &grpchealth.CheckResponse{Status: grpchealth.StatusServing}, nil
}

func isService(name string) bool {
	for procedure := range procedures {
		if strings.HasPrefix(procedure, "/"+name+"/") {
			return true
		}
	}
	return false
}
