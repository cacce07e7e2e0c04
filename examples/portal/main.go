// Command portal is a company's own app, with its customer's webhook settings in a frame. It takes a token with the
// role portal from HOOKGOV_TOKEN. The policy's portal.origins must have its own address.
//
//	go run ./examples/portal -listen localhost:8080 -api http://127.0.0.1:7400 -tenant acme
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net/http"
	"os"
	"time"
)

var (
	listen = flag.String("listen", "localhost:8080", "this app's own host and port")
	api    = flag.String("api", "http://127.0.0.1:7400", "hookgov's API")
	// A real app takes both from its own session, and never from the request.
	tenant = flag.String("tenant", "acme", "the customer who is signed in")
	user   = flag.String("user", "ops@acme.example", "their user")
)

var settings = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Settings · Example Corp</title>
<body style="margin: 0; font-family: system-ui; height: 100vh; display: grid; grid-template-rows: auto 1fr">
<nav style="padding: 12px 16px"><b>Example Corp</b> · <a href="/">Endpoints</a> · <a href="/?page=deliveries%3Fstatus%3Dfailed">Failed deliveries</a></nav>
<iframe src="{{.}}" title="Webhook settings" allow="clipboard-write" style="width: 100%; height: 100%; border: 0"></iframe>
`))

func main() {
	log.SetFlags(0)
	flag.Parse()
	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		link, err := portalLink(r.Context(), r.FormValue("page"))
		if err != nil {
			log.Print(err)
			http.Error(w, "Your webhook settings are unavailable for now.", http.StatusBadGateway)
			return
		}
		w.Header().Set("Cache-Control", "no-store") // a link works once
		_ = settings.Execute(w, link)               // it fails only if the reader has left
	})
	log.Print("Open http://", *listen)
	log.Fatal((&http.Server{Addr: *listen, ReadHeaderTimeout: 10 * time.Second}).ListenAndServe())
}

func portalLink(ctx context.Context, page string) (string, error) {
	body, err := json.Marshal(map[string]string{"tenant": *tenant, "user": *user, "page": page, "return_url": "http://" + *listen + "/"})
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, *api+"/v1/portal-links", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("HOOKGOV_TOKEN"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var reply struct{ URL, Message string }
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("hookgov answered %s: %s", response.Status, reply.Message)
	}
	return reply.URL, nil
}
