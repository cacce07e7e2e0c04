package sender

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/hookgov/hookgov/internal/webhook"
)

// tokenAnswer is what a token server said to one login: RFC 6749, 5.1 and 5.2.
type tokenAnswer struct {
	AccessToken string    `json:"access_token"`
	ExpiresIn   looseText `json:"expires_in"`
	Code        looseText `json:"error"`
	Description looseText `json:"error_description"`

	login      login
	status     int
	retryAfter time.Duration
	body       string
}

// looseText is a JSON string's value, or the text of any other JSON, since servers differ in the types that they give.
type looseText string

func (t *looseText) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, (*string)(t)) != nil {
		*t = looseText(text)
	}
	return nil
}

// read takes JSON or a form. It goes by the body, whose Content-Type is often wrong.
func (a *tokenAnswer) read(body []byte) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
	a.body = string(body)
	if json.Unmarshal(body, a) == nil {
		return
	}
	form, _ := url.ParseQuery(a.body) // which gives the pairs that are sound
	a.AccessToken = form.Get("access_token")
	a.ExpiresIn = looseText(form.Get("expires_in"))
	a.Code = looseText(form.Get("error"))
	a.Description = looseText(form.Get("error_description"))
}

func (a tokenAnswer) succeeded() bool {
	return a.status >= http.StatusOK && a.status < http.StatusMultipleChoices
}

func (a tokenAnswer) hasToken() bool {
	return a.succeeded() && a.AccessToken != "" && httpguts.ValidHeaderFieldValue(a.AccessToken)
}

// mayBlameLogin reports whether another could do better. Servers that miss the credentials say so in all manner of ways, a 500 among them.
func (a tokenAnswer) mayBlameLogin() bool {
	busy := a.status == http.StatusTooManyRequests || a.status > http.StatusInternalServerError
	return !a.hasToken() && !busy && a.Code != "invalid_scope" && a.Code != "invalid_target"
}

// words are the server's own, with the endpoint's credentials masked.
func (a tokenAnswer) words(endpoint webhook.Endpoint) string {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", a.status, http.StatusText(a.status)))
	said := strings.Trim(string(a.Code+": "+a.Description), ": ")
	switch {
	case said != "":
	case a.succeeded(): // whose body may hold a token under another name
		return status + ", with no usable access_token"
	case a.body == "", strings.HasPrefix(a.body, "<"), strings.Contains(a.body, "access_token"):
		return status
	default:
		said = a.body
	}
	return fmt.Sprintf("%s (%s)", status, oneLine(excerpt(said, endpoint)))
}

// mend is empty where no setting is to blame, or the answer does not show which.
func (a tokenAnswer) mend() string {
	switch {
	case a.Code == "invalid_scope":
		return "; check the scope"
	case a.Code == "invalid_target":
		return "; check the resource and the audience"
	case a.Code == "unauthorized_client", a.Code == "unsupported_grant_type":
		return "; check that the client may use the client credentials grant, and its ID and secret"
	case a.Code == "invalid_client", a.status == http.StatusUnauthorized:
		return "; check the client's ID and secret"
	case a.Code == "" && a.status < http.StatusBadRequest, a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		return "; check that the token URL is the server's token endpoint"
	}
	return ""
}

// describeAnswers gives each that differs, since only the server knows which login it understood.
func describeAnswers(answers []tokenAnswer, endpoint webhook.Endpoint) string {
	var distinct, withLogins []string
	var mend string
	for _, answer := range answers {
		mend = cmp.Or(mend, answer.mend())
		if words := answer.words(endpoint); !slices.Contains(distinct, words) {
			distinct = append(distinct, words)
			withLogins = append(withLogins, words+" to "+answer.login.String())
		}
	}
	if len(distinct) == 1 {
		return webhook.TokenRefusal + distinct[0] + mend
	}
	return webhook.TokenRefusal + strings.Join(withLogins, ", and ") + mend
}
