package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hookgov/hookgov/signature"
)

const secret = "demo-secret"

// receivers are a healthy one, a flaky one, a dead one and the customers', each at its own path.
type receivers struct {
	*httptest.Server
	searchRequests            atomic.Int32
	billingIsBack, acmeIsBack atomic.Bool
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
		r.answerAsCustomer(w, request, name)
		return
	}
	fmt.Printf("%s: got %s (%s), signature verified; answers %d\n",
		name, request.Header.Get(signature.EventHeader), request.Header.Get(signature.DeliveryIDHeader), status)
	w.WriteHeader(status)
}

// strict are the customers that check a contact's fields.
var strict = []string{"globex.crm", "hooli.crm", "stark.crm"}

func (r *receivers) answerAsCustomer(w http.ResponseWriter, request *http.Request, name string) {
	body, _ := io.ReadAll(request.Body) // which the middleware has read already
	switch {
	case name == "acme.crm" && !r.acmeIsBack.Load():
		http.Error(w, "no healthy upstream", http.StatusBadGateway)
	case slices.Contains(strict, name) && !bytes.Contains(body, []byte(`"email"`)):
		http.Error(w, "email is required", http.StatusBadRequest)
	}
}
