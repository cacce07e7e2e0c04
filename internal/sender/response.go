package sender

import (
	"cmp"
	"crypto/x509"
	"errors"
	"io"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
	"github.com/hookgov/hookgov/signature"
)

const maxBodyBytes = 64 << 10

// judge reads the response. With an error, the result holds what had arrived.
func judge(response *http.Response, from *socket, request Request, secrets []webhook.Secret) (webhook.Result, error) {
	status := response.StatusCode
	result := webhook.Result{Kind: policy.KindOfAnswer(status, request.Endpoint), StatusCode: status, RetryAfter: retryAfterOf(response)}
	if status == http.StatusSwitchingProtocols {
		// Its body is the bare connection, which no time-out would reach.
		return result, nil
	}

	body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyBytes+1))
	result.Truncated = len(body) > maxBodyBytes
	result.Response = excerpt(string(body), request.Endpoint)
	verify := result.Kind == webhook.Success && request.Endpoint.VerifyResponse
	// To close with a request unread is to reset the connection. That is the end of a
	// body that has no stated length, and may cost any other its tail, but not its status.
	closed := errors.Is(err, syscall.ECONNRESET) && response.ProtoMajor == 1 && response.ContentLength < 0 && response.TransferEncoding == nil
	early := (errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrUnexpectedEOF)) && from.leftUnread()
	switch {
	case err != nil && !result.Truncated && !closed && (verify || !early):
		return result, fail(webhook.BodyCutShort, "the response body broke off after %s: %s",
			webhook.Count(len(body), "byte", "bytes"), describe(err, request.Endpoint))
	case result.Kind == webhook.Redirect:
		result.Detail = describeRedirect(response.Header.Get("Location"), request.Endpoint)
	case refusesToken(result) && request.Endpoint.OAuth2.TokenURL != "": // RFC 6750 puts the reason there
		result.Detail = oneLine(excerpt(response.Header.Get("WWW-Authenticate"), request.Endpoint))
	case verify:
		return result, verifyResponse(request, body, response.Header, secrets)
	}
	return result, nil
}

func describeRedirect(location string, endpoint webhook.Endpoint) string {
	if location == "" {
		return "redirects are not followed, and this one has no Location"
	}
	detail := "redirects are not followed; if the receiver has moved, change the endpoint's URL, " +
		"and if this is how it takes an event, set success_statuses. Location: " +
		oneLine(weburl.Mask(excerpt(location, endpoint)))
	if !strings.Contains(detail, webhook.Masked) {
		return detail
	}
	return detail + comparePaths(endpoint.URL, location)
}

// comparePaths lets the owner follow a redirect whose path is masked, for being the endpoint's own.
func comparePaths(address, location string) string {
	from, err := weburl.Wire(address)
	if err != nil {
		return ""
	}
	to, err := from.Parse(location)
	switch {
	case err != nil:
	case to.Path == from.Path:
		return ", with the same path as now"
	case to.Path == from.Path+"/":
		return ", with the same path as now and a / at its end"
	case to.Path+"/" == from.Path:
		return ", with the same path as now, less the / at its end"
	}
	return ""
}

func verifyResponse(request Request, body []byte, header http.Header, secrets []webhook.Secret) error {
	if len(body) > maxBodyBytes {
		return fail(webhook.BadSignature, "the response is too long to verify; keep it within 64 KiB, or turn verify_response off")
	}
	keys := make([]string, len(secrets))
	for i, secret := range secrets {
		keys[i] = secret.Reveal()
	}
	claimed := cmp.Or(header.Get(signature.Header), header.Get(request.Contract.AnswerHeader()))
	err := signature.Verify(slices.Concat([]byte(request.DeliveryID+"."), body), claimed, keys...)
	switch encoding := header.Get("Content-Encoding"); {
	case err == nil:
		return nil
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return fail(webhook.BadSignature, "the response is compressed, though Accept-Encoding asked for identity; turn that off at the receiver, or sign the compressed bytes")
	}
	cause := strings.ReplaceAll(err.Error(), signature.Header, request.Contract.AnswerHeader())
	return fail(webhook.BadSignature, "verify_response needs a signature over <delivery id>.<response body>, and %s", cause)
}

// retryAfterOf is zero for a status with which the header does not count.
func retryAfterOf(response *http.Response) time.Duration {
	if response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return 0
	}
	return parseRetryAfter(response.Header.Get("Retry-After"), time.Now())
}

// parseRetryAfter reads seconds or a date (RFC 9110, 10.2.3). Anything else, and
// a date in the past, is zero.
func parseRetryAfter(value string, now time.Time) time.Duration {
	if date, err := http.ParseTime(value); err == nil {
		return max(0, date.Sub(now))
	}
	return parseSeconds(value)
}

// decimal has the fraction and the exponent that a server's floating-point number is printed with, though the RFCs allow only digits.
var decimal = regexp.MustCompile(`^\d+(\.\d+)?([eE][+-]?\d+)?$`)

// parseSeconds gives zero for what is not a number of them.
func parseSeconds(value string) time.Duration {
	if !decimal.MatchString(value) {
		return 0
	}
	const longest = math.MaxInt64 / time.Second
	seconds, _ := strconv.ParseFloat(value, 64) // out of range, that is infinity, which is what is meant
	if seconds >= float64(longest) {
		return longest * time.Second
	}
	return time.Duration(seconds * float64(time.Second))
}

// lastValid is when the last of a receiver's chains ends, as each does with its first certificate to expire.
func lastValid(chains [][]*x509.Certificate) (last time.Time) {
	for _, chain := range chains {
		var ends time.Time
		for _, certificate := range chain {
			ends = webhook.Earliest(ends, certificate.NotAfter)
		}
		last = webhook.Later(last, ends)
	}
	return last
}
