//go:build integration && linux

package bench

import (
	"fmt"
	"net/http"
	"testing"
)

func transformPolicy(url string) string {
	room := fmt.Sprint("max_in_flight: ", senders)
	return onFailure + `transforms: {v1: {body: '{"kind": event, "delivery_id": delivery_id, "text": payload.pad}'}}` + "\nendpoints:\n" +
		endpointLine("plain", url+"/bulk", "plain", room) + endpointLine("reshaped", url+"/bulk", "reshaped", room, "transform: v1")
}

// measureTransform takes the two by turns, since a shared machine changes speed by the second.
func measureTransform(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, transformPolicy, got)
	g := generator{b, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}, in.receiver}
	send := in.URL + "/hookgov.v1.DeliveryService/Send"
	g.flatOut(1000, send, only("plain")) // warms caches and connections
	sums := map[string]float64{}
	for _, endpoint := range []string{"plain", "reshaped", "reshaped", "plain"} {
		sums[endpoint] += g.flatOut(flatOutEvents/2, send, only(endpoint))
	}
	got[transformedRatio] = sums["reshaped"] / sums["plain"]
	in.stop()
}
