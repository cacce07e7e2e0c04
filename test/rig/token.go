package rig

import (
	"context"
	"net/http"
)

type callerKey struct{}

// As makes a Service's clients call with another token than its operator's.
func As(ctx context.Context, token string) context.Context {
	return context.WithValue(ctx, callerKey{}, token)
}

// bearer is the token that gRPC calls carry, unless As gave another. An empty one is not sent.
type bearer string

func (b bearer) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	token, given := ctx.Value(callerKey{}).(string)
	if !given {
		token = string(b)
	}
	if token == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + token}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }

// Metrics is what /metrics answers its operator.
func (s *Service) Metrics() string {
	header := http.Header{}
	if s.token != "" {
		header.Set("Authorization", "Bearer "+s.token)
	}
	_, body := get(s.URL+"/metrics", header)
	return body
}
