package incident

import (
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/webhook"
)

// This file is which changes could cause which failures.

// Aspects are what a change has altered of one endpoint's requests. The bits are stored.
type Aspects int

// The aspects.
const (
	Address Aspects = 1 << iota
	// Credentials are also its signatures and its other headers.
	Credentials
	Certificates
	Body
	// Patience is a time-out that has been shortened.
	Patience
	SuccessStatuses
	ResponseSignature
	// Serving is whether it exists for its tenant, and with how many attempts.
	Serving
)

// Governed is an endpoint with its rules.
type Governed struct {
	webhook.Endpoint
	Rules policy.Rules
}

// Under gives an endpoint its rules.
func Under(p policy.Policy, e webhook.Endpoint) Governed { return Governed{e, p.For(e)} }

// Altered compares what an endpoint was with what it is. One with no name does not exist.
func Altered(was, is Governed) (aspects Aspects) {
	if was.Name == "" || is.Name == "" {
		return Serving | Address
	}
	for aspect, same := range map[Aspects]bool{
		Address:           was.URL == is.URL,
		Credentials:       sameCredentials(was, is),
		Certificates:      was.CA == is.CA && was.ClientCert == is.ClientCert && was.ClientKey == is.ClientKey,
		Body:              sameBody(was.Rules, is.Rules),
		Patience:          asPatient(was.Rules.Timeouts, is.Rules.Timeouts),
		SuccessStatuses:   slices.Equal(was.SuccessStatuses, is.SuccessStatuses),
		ResponseSignature: was.VerifyResponse == is.VerifyResponse,
		Serving:           was.Tenant == is.Tenant && asPersistent(was.Rules, is.Rules),
	} {
		if !same {
			aspects |= aspect
		}
	}
	return aspects
}

func sameCredentials(was, is Governed) bool {
	sameSecrets := was.Secret == is.Secret && was.PreviousSecret == is.PreviousSecret
	sameLogin := was.Username == is.Username && was.Password == is.Password && was.OAuth2 == is.OAuth2
	sameContract := was.Rules.SvixHeaders == is.Rules.SvixHeaders && reflect.DeepEqual(was.Rules.Contract, is.Rules.Contract)
	return sameSecrets && sameLogin && sameContract && maps.Equal(was.Headers, is.Headers)
}

func sameBody(was, is policy.Rules) bool {
	return was.Body == is.Body && was.Transform == is.Transform && reflect.DeepEqual(was.Reshaping.Own, is.Reshaping.Own)
}

func asPersistent(was, is policy.Rules) bool {
	return !slices.ContainsFunc(webhook.Priorities[:], func(p webhook.Priority) bool { return is.Budget(p) < was.Budget(p) })
}

func asPatient(was, is policy.Timeouts) bool {
	return is.Connect >= was.Connect && is.FirstByte >= was.FirstByte && is.Read >= was.Read && is.Overall >= was.Overall
}

// CausesOf are those that could bring about a failure.
func CausesOf(failure webhook.Result) Aspects {
	const content = Address | Credentials | Body
	switch failure.Kind {
	case webhook.ConnectTimeout, webhook.FirstByteTimeout, webhook.ReadTimeout, webhook.OverallTimeout:
		return Address | Patience
	case webhook.ConnectionFailed, webhook.BadCertificate:
		return Address | Certificates
	case webhook.NoToken:
		return Credentials | Certificates
	case webhook.BadSignature:
		return Address | Credentials | ResponseSignature
	case webhook.Redirect: // as to a page that asks for a login
		return Address | Credentials | SuccessStatuses
	case webhook.PayloadRefused, webhook.ClientError:
		if failure.StatusCode != http.StatusGone {
			return content | Certificates | SuccessStatuses
		}
	case webhook.ServerError:
		if failure.StatusCode == http.StatusInternalServerError {
			return content
		}
	}
	return Address
}
