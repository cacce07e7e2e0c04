package signature_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/hookgov/hookgov/signature"
)

func ExampleVerify() {
	body := []byte(`{"event":"order.paid"}`)
	header := signature.Sign(body, "old-secret")

	// During a rotation, accept both.
	fmt.Println(signature.Verify(body, header, "new-secret", "old-secret"))
	fmt.Println(signature.Verify(body, header, "new-secret"))
	// Output:
	// <nil>
	// the signature does not match; check the secret, and that the body is verified byte for byte
}

func ExampleMiddleware() {
	handler := signature.Middleware(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Printf("verified %s\n", body)
	}), "secret")

	const body = `{"event":"order.paid"}`
	for _, key := range []string{"secret", "guess"} {
		request := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/hooks", strings.NewReader(body))
		request.Header.Set(signature.Header, signature.Sign([]byte(body), key))
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		fmt.Println(response.Code)
	}
	// Output:
	// verified {"event":"order.paid"}
	// 200
	// 401
}

func ExampleSignResponse() {
	// The ID comes from the request's signature.DeliveryIDHeader, and the result
	// goes into the response's signature.Header.
	fmt.Println(signature.SignResponse("3f2b8c1e-5d4a-4e6f-9a7b-0c1d2e3f4a5b", []byte("ok"), "test-secret"))
	// Output: sha256=82c615593a86a7607b05d2fd09940396f2bc782489172274c1a022f4d408ee2b
}
