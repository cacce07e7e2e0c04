package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/hookgov/hookgov/signature"
)

const secret = "demo-secret"

// receivers are a healthy one, a flaky one, a dead one and the customers', each at its own path.
type receivers struct {
	*httptest.Server
	searchRequests                          atomic.Int32
	billingIsBack, acmeIsBack, egressIsDown atomic.Bool
}

func startReceivers() *receivers {
	r := &receivers{}
	r.Server = httptest.NewServer(signature.Middleware(r, secret))
	return r
}

// ServeHTTP sees only the requests whose signature the middleware has verified.
func (r *receivers) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	name, status := request.URL.Path[1:], http.StatusOK
	if name == "search" && r.searchRequests.Add(1) <= 2 || name == "billing" && !r.billingIsBack.Load() {
		status = http.StatusServiceUnavailable
	}
	if strings.HasSuffix(name, ".crm") { // too many to print
		if name == "acme.crm" && !r.acmeIsBack.Load() || r.egressIsDown.Load() {
			http.Error(w, "no healthy upstream", http.StatusBadGateway)
		}
		return
	}
	fmt.Printf("%s: got %s (%s), signature verified; answers %d\n",
		name, request.Header.Get(signature.EventHeader), request.Header.Get(signature.DeliveryIDHeader), status)
	w.WriteHeader(status)
}
