package incident

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Symptom is a kind of failure, coarse enough that one fault gives one symptom.
type Symptom string

// The symptoms that the rules name.
const (
	NoAnswer Symptom = "no answer"
	Lateness Symptom = "late deliveries"
	// RefusedPayloads speak of the payloads, and not of the receiver.
	RefusedPayloads = Symptom(webhook.PayloadRefused)
	// Dropped deliveries were ended by hookgov, with no request.
	Dropped Symptom = "deliveries not sent"
	// Unsent deliveries met a filter that failed, or waited out the retention by their tenant's choice.
	Unsent Symptom = "deliveries held back"
)

// SymptomOf names a failed request's.
func SymptomOf(result webhook.Result) Symptom {
	switch result.Kind {
	case webhook.ConnectTimeout, webhook.FirstByteTimeout, webhook.ReadTimeout, webhook.OverallTimeout,
		webhook.ConnectionFailed, webhook.DNSFailure, webhook.BodyCutShort:
		return NoAnswer
	case webhook.ServerError:
		return "HTTP 5xx"
	case webhook.ClientError, webhook.Throttled:
		return Symptom(fmt.Sprint("HTTP ", result.StatusCode))
	default:
		return Symptom(result.Kind)
	}
}

// Refusal reports whether a receiver got the request, and chose to turn it away.
func (s Symptom) Refusal() bool {
	return strings.HasPrefix(string(s), "HTTP 4") || s == Symptom(webhook.Redirect)
}

// Likeness is what a person sees of a storm's member.
type Likeness struct {
	Symptom Symptom `json:"symptom"`
	Team    string  `json:"team,omitempty"`
	Tenant  string  `json:"tenant,omitempty"`
	// Host tells apart only the endpoints that have no tenant.
	Host     string       `json:"host,omitempty"`
	Critical bool         `json:"critical,omitempty"`
	MaxTier  webhook.Tier `json:"max_tier"`
}

// Likeness is the incident's.
func (i *Incident) Likeness() Likeness {
	return Likeness{Symptom: i.Symptom, Team: i.Team, Tenant: i.Tenant, Host: i.Host, Critical: i.Critical > 0, MaxTier: i.MaxTier}
}

// owner is the tenant, or else the host.
func (l Likeness) owner() string { return cmp.Or(l.Tenant, l.Host) }

// anyOwner stands for every tenant, or every host. Neither can have it as its name.
const anyOwner = "*"

func (l Likeness) ofAnyOwner() Likeness {
	if l.Tenant != "" {
		l.Tenant, l.Host = anyOwner, ""
	} else {
		l.Host = anyOwner
	}
	return l
}

// like reports whether another fails in the same way, for the same owner.
func (l Likeness) like(other Likeness) bool {
	sameKindOfOwner := (l.Tenant == "") == (other.Tenant == "")
	sameOwner := l.owner() == anyOwner || l.owner() == other.owner()
	return l.Symptom == other.Symptom && sameKindOfOwner && sameOwner
}

// asBadAs reports whether it would page all whom another would, as urgently.
func (l Likeness) asBadAs(other Likeness) bool {
	return l.Team == other.Team && l.MaxTier >= other.MaxTier && (l.Critical || !other.Critical)
}

// Seen is what a storm held when it was last snoozed or acknowledged, which is all
// that the snooze or the acknowledgement covers.
type Seen struct {
	At      time.Time  `json:"at"`
	Members []Likeness `json:"members"`
	// ToldApart is set once an incident that it does not cover has been told by
	// itself. Those after it make another storm, which bounds the noise.
	ToldApart bool `json:"told_apart,omitempty"`
	// Presumed says that nobody is known to have looked: a page went out, and no word will come of it.
	Presumed bool `json:"presumed,omitempty"`
}

// manyOwners failing alike show a person that the fault is not any one owner's.
const manyOwners = 5

// NoteSeen records the open members that a person has just dealt with.
func (i *Incident) NoteSeen(members []Likeness, now time.Time) {
	owners := map[Likeness]map[string]bool{}
	for _, member := range members {
		wide := member.ofAnyOwner()
		if owners[wide] == nil {
			owners[wide] = map[string]bool{}
		}
		owners[wide][member.owner()] = true
	}
	i.Seen = &Seen{At: webhook.Later(now, i.LatestJoinAt)}
	for _, member := range members {
		if wide := member.ofAnyOwner(); len(owners[wide]) >= manyOwners {
			member = wide
		}
		if !i.covers(member, false) {
			i.Seen.Members = append(i.Seen.Members, member)
		}
	}
}

// PresumeSeen is NoteSeen for a page that someone may silence without our hearing of it.
func (i *Incident) PresumeSeen(members []Likeness, now time.Time) {
	i.NoteSeen(members, now)
	i.Seen.Presumed = true
}

// covers reports whether a storm may speak for an incident: it is like one that was
// seen and no worse, or nothing can have been silenced yet.
func (i *Incident) covers(as Likeness, isMember bool) bool {
	if i.Seen == nil {
		return true
	}
	// No person sets the pace of what is only presumed. So a member, which has been paged for, pages again only if it is
	// worse. The same goes for all that an overflow takes, or its page would turn away the next, who would page in turn.
	mayDiffer := i.Seen.Presumed && (isMember || i.Overflow)
	return slices.ContainsFunc(i.Seen.Members, func(seen Likeness) bool {
		return seen.asBadAs(as) && (mayDiffer || seen.like(as))
	})
}
