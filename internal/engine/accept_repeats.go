package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/hookgov/hookgov/internal/jsonvalue"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

// fingerprintOf tells a repeat from another event with its key. A producer may well encode the payload anew, so only its value counts.
func fingerprintOf(event webhook.Event) string {
	value := jsonvalue.Digest(event.Payload)
	event.Payload = value[:]
	return fingerprintAsWritten(event)
}

// fingerprintAsWritten is what earlier releases stored.
func fingerprintAsWritten(event webhook.Event) string {
	text := fmt.Appendf(nil, "%s\n%s\n%d\n%s", event.Name, event.Endpoint, int(event.Priority), event.Payload)
	if event.OrderingKey != "" || len(event.Refs) > 0 { // stored fingerprints have nothing here
		text = fmt.Appendf(text, "\n%q %q", event.OrderingKey, event.Refs.Pairs())
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// earlier returns the receipt that the event's key already has, or store.ErrNotFound.
func (in *intake) earlier(event webhook.Event, fingerprint string) (Receipt, error) {
	if event.Formerly != nil {
		first, err := in.eventByKey(event.Tenant, event.Formerly.IdempotencyKey)
		if err != nil && !missing(err) {
			return Receipt{}, err
		}
		if err == nil && wasStoredAsWritten(first, *event.Formerly) {
			return in.repeatOf(first)
		}
	}
	first, err := in.eventByKey(event.Tenant, event.IdempotencyKey)
	if err != nil {
		return Receipt{}, err
	}
	if first.Fingerprint != fingerprint && !wasStoredAsWritten(first, event) {
		return Receipt{}, webhook.Reject(webhook.Conflict, "idempotency_key",
			"%q was used with another event, payload, priority, endpoint, ordering key or refs; use a new key for a new event", event.IdempotencyKey)
	}
	return in.repeatOf(first)
}

// tenantsKey is an idempotency key, which is its tenant's own.
type tenantsKey struct{ tenant, key string }

// eventByKey asks the store only once, and knows of the events that are yet to be written.
// If another process takes the key meanwhile, the store runs the transaction again.
func (in *intake) eventByKey(tenant, key string) (store.KeyedEvent, error) {
	first, known := in.byKey[tenantsKey{tenant, key}]
	if !known {
		var err error
		first, err = in.db.EventByKey(tenant, key)
		if err != nil && !missing(err) {
			return first, err
		}
		in.byKey[tenantsKey{tenant, key}] = first
	}
	if first.ID == "" {
		return first, store.ErrNotFound
	}
	return first, nil
}

// readsOfKeys look up some events' before they are needed.
func (in *intake) readsOfKeys(arrivals []*arrival) (reads []func() error) {
	for _, a := range arrivals {
		for _, event := range []*webhook.Event{a.Formerly, &a.Event} {
			if event == nil || event.IdempotencyKey == "" {
				continue
			}
			reads = append(reads, func() error {
				if _, err := in.eventByKey(a.Tenant, event.IdempotencyKey); !missing(err) {
					return err
				}
				return nil
			})
		}
	}
	return reads
}

// wasStoredAsWritten is also true of an erased event, which has left nothing to compare.
func wasStoredAsWritten(first store.KeyedEvent, event webhook.Event) bool {
	return first.Fingerprint == "" || first.Fingerprint == fingerprintAsWritten(event)
}

func (in *intake) repeatOf(first store.KeyedEvent) (Receipt, error) {
	if deliveries, inThisBatch := in.keyed[first.ID]; inThisBatch {
		return Receipt{Deliveries: deliveries, Duplicate: true}, nil
	}
	deliveries, err := in.db.DeliveriesOfKeyed(first)
	receipt := Receipt{Duplicate: true}
	for _, d := range deliveries {
		receipt.Deliveries = append(receipt.Deliveries, Accepted{d.ID, d.Endpoint, d.Status})
	}
	return receipt, err
}
