//go:build integration && linux

package bench

import "testing"

func transformPolicy(url string) string {
	return onFailure + `transforms: {v1: {body: '{"kind": event, "delivery_id": delivery_id, "items": payload.items}'}}` + "\nendpoints:\n" +
		endpointLine("plain", url+"/bulk", "plain", wideOpen) + endpointLine("reshaped", url+"/bulk", "reshaped", wideOpen, "transform: v1")
}

// measureTransform takes the two by turns, since a shared machine changes speed by the second.
func measureTransform(b *testing.B, onPostgres bool, got figures) {
	in := install(b, onPostgres, transformPolicy, got)
	g := in.generator()
	send := in.sendURL()
	g.flatOut(1000, send, only("plain")) // warms caches and connections
	sums := map[string]float64{}
	for _, endpoint := range []string{"plain", "reshaped", "reshaped", "plain"} {
		sums[endpoint] += g.flatOut(flatOutEvents/2, send, only(endpoint))
	}
	got[transformedRatio] = sums["reshaped"] / sums["plain"]
	in.stop()
}
