package healthpage

import (
	"cmp"
	"context"
	"slices"

	"github.com/hookgov/hookgov/internal/webhook"
)

const (
	shownFailures = 8
	shownAttempts = 5
	// shownUnsent keeps what is merely late behind a circuit from hiding the attempts that opened it.
	shownUnsent = 2
	// sampledPending is how many of the newest pending deliveries are searched for failed attempts.
	sampledPending = 200
)

// logged is a delivery with its attempts, the oldest first.
type logged struct {
	webhook.Delivery
	Attempts []webhook.Attempt
}

// Latest is the attempts that a list has room for.
func (l logged) Latest() []webhook.Attempt { return l.Attempts[l.Earlier():] }

// Earlier counts the attempts before those.
func (l logged) Earlier() int { return max(0, len(l.Attempts)-shownAttempts) }

// LastWord is what the last failed attempt was told, or why it was told nothing.
func (l logged) LastWord() string {
	for _, attempt := range slices.Backward(l.Attempts) {
		if attempt.Kind != webhook.Success {
			return webhook.Shorten(cmp.Or(attempt.Detail, attempt.Response), 160)
		}
	}
	return ""
}

// failures are the newest deliveries of the range that failed, breached or await a retry.
type failures struct {
	Shown []logged
	More  bool
}

func (p *page) failures(ctx context.Context, q query) (failures, error) {
	var found []webhook.Delivery
	for _, search := range []struct {
		webhook.Filter
		limit int
	}{
		{webhook.Filter{Status: webhook.Failed}, shownFailures + 1},
		{webhook.Filter{Breached: true}, shownFailures + 1},
		{webhook.Filter{Status: webhook.Pending}, sampledPending},
	} {
		search.Endpoint, search.Since, search.Until = q.Service, q.From, q.To
		rows, err := p.store.Deliveries(ctx, search.Filter, "", search.limit)
		if err != nil {
			return failures{}, err
		}
		found = append(found, rows...)
	}
	found = slices.DeleteFunc(found, func(d webhook.Delivery) bool { return d.Status == webhook.Pending && d.Spent == 0 && !d.Breached })
	slices.SortFunc(found, func(a, b webhook.Delivery) int { return cmp.Compare(b.ID, a.ID) })
	found = slices.CompactFunc(found, func(a, b webhook.Delivery) bool { return a.ID == b.ID })

	var list failures
	unsent := 0
	for _, row := range found {
		if row.Status == webhook.Pending && row.Spent == 0 {
			if unsent++; unsent > shownUnsent {
				continue
			}
		}
		delivery, attempts, err := p.store.Delivery(ctx, reader, row.ID)
		if notFound(err) { // pruned just now
			continue
		} else if err != nil {
			return failures{}, err
		}
		if list.Shown = append(list.Shown, logged{delivery, attempts}); len(list.Shown) == shownFailures {
			break
		}
	}
	list.More = len(found) > len(list.Shown)
	return list, nil
}

// deliveryLog is the view of one delivery.
type deliveryLog struct {
	frame
	logged
}

func (deliveryLog) template() string { return "delivery.html" }

func (p *page) delivery(ctx context.Context, around frame) (deliveryLog, error) {
	delivery, attempts, err := p.store.Delivery(ctx, reader, around.Query.delivery)
	around.Title = delivery.Event + " to " + delivery.Endpoint
	return deliveryLog{around, logged{delivery, attempts}}, err
}
