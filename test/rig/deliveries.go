package rig

import (
	"testing"

	"github.com/stretchr/testify/require"

	hookgovv1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// Short names for the API's enums.
const (
	Critical = hookgovv1.Priority_PRIORITY_CRITICAL
	High     = hookgovv1.Priority_PRIORITY_HIGH
	Normal   = hookgovv1.Priority_PRIORITY_NORMAL
	Low      = hookgovv1.Priority_PRIORITY_LOW

	Pending   = hookgovv1.DeliveryStatus_DELIVERY_STATUS_PENDING
	Delivered = hookgovv1.DeliveryStatus_DELIVERY_STATUS_DELIVERED
	Failed    = hookgovv1.DeliveryStatus_DELIVERY_STATUS_FAILED
	Canceled  = hookgovv1.DeliveryStatus_DELIVERY_STATUS_CANCELED
)

// Send sends a small event to one endpoint, and returns its delivery's ID.
func (s *Service) Send(tb testing.TB, endpoint string, priority hookgovv1.Priority) string {
	tb.Helper()
	reply, err := s.Deliveries.Send(tb.Context(), &hookgovv1.SendRequest{Event: "test.event", Payload: `{"n":1}`, Endpoint: endpoint, Priority: priority})
	require.NoError(tb, err)
	require.Len(tb, reply.GetDeliveries(), 1)
	return reply.GetDeliveries()[0].GetId()
}

// Delivery reads one.
func (s *Service) Delivery(tb testing.TB, id string) *hookgovv1.Delivery {
	tb.Helper()
	reply, err := s.Deliveries.GetDelivery(tb.Context(), &hookgovv1.GetDeliveryRequest{Id: id})
	require.NoError(tb, err)
	return reply.GetDelivery()
}

// AwaitStatus waits until a delivery has the status, and returns it.
func (s *Service) AwaitStatus(tb testing.TB, id string, status hookgovv1.DeliveryStatus) (delivery *hookgovv1.Delivery) {
	tb.Helper()
	Await(tb, id+" to be "+status.String(), func() bool {
		delivery = s.Delivery(tb, id)
		return delivery.GetStatus() == status
	})
	return delivery
}
