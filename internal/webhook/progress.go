package webhook

import "time"

// Hold is why a pending delivery may not be sent yet.
type Hold string

// The holds. The first five last until the dispatcher wakes the delivery.
const (
	HeldByCircuit Hold = "the circuit is not closed"
	HeldByPause   Hold = "the endpoint is paused"
	HeldByWindow  Hold = "the endpoint is in a maintenance window"
	HeldByLimit   Hold = "the endpoint is at its concurrency cap or rate limit"
	HeldByOrder   Hold = "an earlier delivery with its ordering key is pending"
	HeldByRetry   Hold = "its next attempt is not due"
	HeldByRequest Hold = "an earlier request may still be under way"
)

// Progress is what the log says of one round of a delivery. It goes into
// workflow histories, so it holds no word that a receiver wrote.
type Progress struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Spent  int    `json:"spent"`
	Budget int    `json:"budget"`
	// RetriesAll says that its profile retries the failures that are final by default.
	RetriesAll bool `json:"retries_all,omitempty"`
	// Failure is set if the attempt asked for was made, and failed.
	Failure Kind `json:"failure,omitempty"`
	// Hold is set if it was not made, or was a probe that failed.
	Hold Hold `json:"hold,omitempty"`
	// Wait is how long until it is worth trying again; zero means until woken.
	Wait time.Duration `json:"wait,omitempty"`
	// Attempts has a line for each of the latest.
	Attempts []string `json:"attempts,omitempty"`
}

// Run names one round of one delivery, and is its workflow's input.
type Run struct {
	ID       DeliveryID `json:"id"`
	Round    int        `json:"round"`
	Endpoint string     `json:"endpoint"`
	Event    string     `json:"event"`
	Priority Priority   `json:"priority"`
}

// Redelivery is a request to send ended deliveries again, and how far it is.
type Redelivery struct {
	ID    RedeliveryID    `json:"id"`
	State RedeliveryState `json:"state"`
	// Filter goes into no history, since its refs may later be erased.
	Filter      Filter    `json:"-"`
	RequestedBy string    `json:"requested_by"`
	RequestedAt time.Time `json:"requested_at"`
	// Total is how many matched when it was asked for.
	Total     int `json:"total"`
	Started   int `json:"started"`
	Delivered int `json:"delivered"`
	Failed    int `json:"failed"`
}

// UnderWay is how many of its deliveries are pending.
func (r Redelivery) UnderWay() int { return r.Started - r.Delivered - r.Failed }

// RedeliveryState is where a redelivery stands.
type RedeliveryState string

// The states of a redelivery.
const (
	RedeliveryRunning  RedeliveryState = "running"
	RedeliveryDone     RedeliveryState = "done"
	RedeliveryCanceled RedeliveryState = "canceled"
)
