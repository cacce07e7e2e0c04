package apiserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

func TestARefusalHasItsFactsAsADetail(t *testing.T) {
	t.Parallel()
	a := start(t)
	refusalOf := func(events ...*v1.SendRequest) (*v1.Refusal, string) {
		_, err := v1.NewDeliveryServiceClient(a.conn).SendBatch(a.root(), &v1.SendBatchRequest{Events: events})
		failure := status.Convert(err)
		require.Len(t, failure.Details(), 1)
		return failure.Details()[0].(*v1.Refusal), failure.Message()
	}

	astray := event()
	astray.Endpoint = "nowhere"
	refusal, message := refusalOf(event(), astray)
	assert.Equal(t, new(int32(1)), refusal.EventIndex)
	assert.Equal(t, "endpoint", refusal.GetField())
	assert.Equal(t, "events[1].endpoint: "+refusal.GetMessage(), message)

	refusal, _ = refusalOf()
	assert.Nil(t, refusal.EventIndex)
	assert.Equal(t, "events", refusal.GetField())
}
