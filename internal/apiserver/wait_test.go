package apiserver

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	grpccodes "google.golang.org/grpc/codes"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	pending   = v1.DeliveryStatus_DELIVERY_STATUS_PENDING
	delivered = v1.DeliveryStatus_DELIVERY_STATUS_DELIVERED
	failed    = v1.DeliveryStatus_DELIVERY_STATUS_FAILED
)

// beginWait sends to two endpoints with wait. It returns their deliveries' IDs
// once they are stored, and a function that blocks for the reply.
func (a *api) beginWait(limit time.Duration) (ids []string, reply func() []*v1.Delivery) {
	a.endpoint("billing", "")
	a.endpoint("crm", "")
	request := event()
	request.Wait = true
	var response *v1.SendResponse
	done := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(a.root(), limit)
		defer cancel()
		var err error
		response, err = a.deliveries.Send(ctx, request)
		done <- err
	}()
	require.Eventually(a.t, func() bool { return len(a.stored()) == 2 }, time.Minute, 5*time.Millisecond)
	stored := a.stored()
	return []string{string(stored[1].ID), string(stored[0].ID)}, func() []*v1.Delivery {
		require.NoError(a.t, <-done)
		return response.GetDeliveries()
	}
}

func TestWaitRepliesWhenAllHaveEnded(t *testing.T) {
	t.Parallel()
	a := start(t)
	ids, reply := a.beginWait(time.Hour)
	a.attempt(ids[1], webhook.ClientError)
	a.attempt(ids[0], webhook.Success)

	got := reply()
	assert.Equal(t, []v1.DeliveryStatus{delivered, failed}, convertAll(got, (*v1.Delivery).GetStatus))
	assert.Equal(t, "client_error", got[1].GetAttempts()[0].GetResult())
}

func TestWaitRepliesBeforeTheDeadlineWithStatusesAsTheyStand(t *testing.T) {
	t.Parallel()
	a := start(t)
	ids, reply := a.beginWait(8 * time.Second)
	a.attempt(ids[1], webhook.Success)
	assert.Equal(t, []v1.DeliveryStatus{pending, delivered}, convertAll(reply(), (*v1.Delivery).GetStatus))
}

func TestWaitKeepsTheIDsThroughAStoreFailureAndAShutdown(t *testing.T) {
	t.Parallel()
	a := start(t)
	ids, reply := a.beginWait(time.Hour)
	require.NoError(t, a.engine.Close())
	require.Eventually(t, func() bool { return strings.Contains(a.log.String(), ids[0]) }, time.Minute, 5*time.Millisecond)
	a.stop()
	assert.Equal(t, ids, convertAll(reply(), (*v1.Delivery).GetId))
}

func TestWatchFollowsADeliveryToItsEnd(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	id := a.send("", v1.Priority_PRIORITY_HIGH)
	stream := must(a.deliveries.WatchDelivery(a.root(), &v1.WatchDeliveryRequest{Id: id}))
	assert.Empty(t, must(stream.Recv()).GetDelivery().GetAttempts())

	a.attempt(id, webhook.ServerError)
	for must(stream.Recv()).GetDelivery().GetNextAttemptAt() == nil {
		t.Log("read between the attempt and its delivery")
	}
	canceled := must(a.deliveries.CancelDelivery(a.root(), &v1.CancelDeliveryRequest{Id: id})).GetDelivery()
	assert.Equal(t, "canceled by anonymous", canceled.GetReason())
	assert.Equal(t, v1.DeliveryStatus_DELIVERY_STATUS_CANCELED, must(stream.Recv()).GetDelivery().GetStatus())
	assert.ErrorIs(t, errorOf(stream.Recv()), io.EOF)
}

func TestWatchEndsAtShutdown(t *testing.T) {
	t.Parallel()
	a := start(t)
	a.endpoint("crm", "")
	stream := must(a.deliveries.WatchDelivery(a.root(), &v1.WatchDeliveryRequest{Id: a.send("", 0)}))
	must(stream.Recv())
	a.stop()
	assertRefused(t, errorOf(stream.Recv()), grpccodes.Unavailable, "shutting down")
}
