//go:build integration && linux

package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hookgov/hookgov/test/rig"
)

// generator makes single JSON calls, the same to the relay and to hookgov.
type generator struct {
	b             *testing.B
	client        *http.Client
	receiver      *receiver
	quotedPayload string
}

func (in *installation) generator() generator {
	return generator{in.b, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}, in.receiver, strconv.Quote(payload)}
}

func (in *installation) sendURL() string { return in.URL + sendPath }

// eventOf gives the nth event's JSON fields, but for its payload.
type eventOf func(n int) string

func (g generator) call(url, fields string) (id string, err error) {
	body := `{` + fields + `,"payload":` + g.quotedPayload + `}`
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := g.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	var reply struct{ Deliveries []struct{ ID string } }
	if err != nil || json.Unmarshal(text, &reply) != nil || len(reply.Deliveries) != 1 {
		return "", errors.Join(fmt.Errorf("the reply is %s", bytes.TrimSpace(text)), err)
	}
	return reply.Deliveries[0].ID, nil
}

// flatOut is the events a second, from the first call to the last arrival.
func (g generator) flatOut(count int, url string, event eventOf) float64 {
	total := g.receiver.verified.Load() + int64(count)
	return rate(count, func() {
		atOnce(g.b, count, func(n int) error {
			_, err := g.call(url, event(n))
			return err
		})
		g.receiver.await(g.b, total)
	})
}

// sendUntil sends as fast as they arrive until done is closed, and then waits for the last.
func (g generator) sendUntil(done <-chan struct{}, url string, event eventOf) {
	const mostAhead = 2000
	var sent atomic.Int64
	sent.Store(g.receiver.verified.Load())
	atOnce(g.b, senders, func(int) error {
		for {
			select {
			case <-done:
				return nil
			default:
			}
			if sent.Load()-g.receiver.verified.Load() > mostAhead {
				time.Sleep(5 * time.Millisecond)
			} else if _, err := g.call(url, event(int(sent.Add(1)))); err != nil {
				return err
			}
		}
	})
	g.receiver.await(g.b, sent.Load())
}

// latencies are from each call to its arrival, at 20 a second.
func (g generator) latencies(url string) []time.Duration {
	return paced(g.b, 200, func() (time.Duration, error) {
		began := time.Now()
		id, err := g.call(url, `"event":"timed"`)
		for time.Sleep(pace / 2); err == nil && time.Since(began) < rig.Patience; time.Sleep(pace) {
			if at, arrived := g.receiver.arrivals.Load(id); arrived {
				return at.(time.Time).Sub(began), nil
			}
		}
		return 0, errors.Join(fmt.Errorf("%s did not arrive", id), err)
	})
}

func only(name string) eventOf {
	return func(int) string { return `"event":"` + name + `"` }
}
