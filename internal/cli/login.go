package cli

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/links"
	"github.com/hookgov/hookgov/internal/webhook"
)

// loginPatience is how long someone may take in their browser.
const loginPatience = 10 * time.Minute

type loginCmd struct {
	Paste bool `help:"The browser is on another machine, as over SSH: have it show a code to paste here."`
	remote
}

func (cmd *loginCmd) Run(ctx context.Context, c *client) error {
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	var where struct {
		URL string `json:"url"`
	}
	if err := c.callPage(ctx, http.MethodGet, links.LoginTokenPath, nil, &where); err != nil {
		return err
	}
	getCode := awaitCode
	if cmd.Paste {
		getCode = askForCode
	}
	code, err := getCode(ctx, c.console, func(request url.Values) {
		next := url.Values{links.NextKey: {links.LoginPath + "?" + request.Encode()}}
		c.notef("Open this in your browser, and sign in:")
		c.printf("%s", where.URL+"?"+next.Encode())
	})
	if err != nil {
		return err
	}
	var given savedLogin
	if err := c.callPage(ctx, http.MethodPost, links.LoginTokenPath, url.Values{"code": {code}}, &given); err != nil {
		return err
	}
	if err := saveLogin(c.url, given); err != nil {
		return err
	}
	c.printf("Signed in to %s as %s, with the role %s, until %s.", c.url, given.Name, given.Role, incident.Stamp(given.ExpiresAt))
	if cmd.Token != "" {
		c.warnOf("HOOKGOV_TOKEN or --token is set, and is used in its place; unset that")
	}
	return nil
}

// awaitCode has the browser bring it to a port of this machine's.
func awaitCode(ctx context.Context, _ *console, invite func(url.Values)) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("%w; add --paste", err)
	}
	state, codes := rand.Text(), make(chan string, 1)
	server := &http.Server{ReadHeaderTimeout: dialTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("state") != state { // another site could otherwise sign this terminal in as someone else
			http.Error(w, "This is not the sign-in that the terminal is waiting for.", http.StatusForbidden)
			return
		}
		_, _ = io.WriteString(w, "You can close this tab, and go back to the terminal.\n")
		select {
		case codes <- r.FormValue("code"):
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // which returns at the shutdown
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = server.Shutdown(closing)
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	invite(url.Values{"port": {port}, "state": {state}})
	return firstCode(ctx, codes)
}

func askForCode(ctx context.Context, con *console, invite func(url.Values)) (string, error) {
	invite(url.Values{})
	con.notef("Then paste the code that it shows:")
	codes := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(io.LimitReader(con.stdin, 1000)).ReadString('\n') // the server refuses an empty one
		codes <- strings.TrimSpace(line)
	}()
	return firstCode(ctx, codes)
}

func firstCode(ctx context.Context, codes <-chan string) (string, error) {
	select {
	case code := <-codes:
		return code, nil
	case <-ctx.Done():
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", errInterrupted
	}
	return "", fmt.Errorf("no sign-in came within %s; run it again, with --paste if the browser is on another machine", webhook.FormatDuration(loginPatience))
}

// callPage is for the few addresses of the web app that answer a command. answer may be nil.
func (c *client) callPage(ctx context.Context, method, path string, form url.Values, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.sender.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach %s: %w; check --server", c.url, err)
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(response.Body).Decode(answer)
	case http.StatusNoContent:
		return nil
	case http.StatusNotFound:
		return fmt.Errorf("%s has no single sign-on; use a token, or start it with --oidc-issuer", c.url)
	case http.StatusForbidden:
		return errors.New("the code is wrong, has expired or has been used; run hookgov login again")
	}
	return fmt.Errorf("%s answered %s; try again in a minute", c.url, response.Status)
}

type logoutCmd struct{ remote }

func (*logoutCmd) Run(ctx context.Context, c *client) error {
	saved, err := loginTo(c.url)
	if err != nil {
		return err
	}
	if saved.Token == "" {
		c.printf("You are not signed in to %s.", c.url)
		return nil
	}
	if err := saveLogin(c.url, savedLogin{}); err != nil {
		return err
	}
	c.sender.token = webhook.Secret(saved.Token)
	if err := c.callPage(ctx, http.MethodPost, links.LogoutPath, nil, nil); err != nil {
		return fmt.Errorf("the token is forgotten here, but the server has not ended it: %w", err)
	}
	c.printf("Signed out of %s.", c.url)
	return nil
}
