package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/webhook"
)

// Edition names the defaults that a policy was written under. A stored revision keeps its own, so
// that an upgrade changes no one's pages. The numbers are stored.
type Edition int

// The editions.
const (
	// FirstEdition pages for tenants' endpoints, limits no tenant, and keeps no event that goes nowhere.
	FirstEdition Edition = iota
	// SecondEdition gives customers' receivers no longer to answer than the company's own.
	SecondEdition
	CurrentEdition
)

// DefaultOf is Default as an edition has it.
func DefaultOf(edition Edition) Policy {
	p := Default()
	p.Edition = edition
	return p
}

// InEdition returns what the same file meant in an edition.
func (d Document) InEdition(edition Edition) Document {
	d.Edition = edition
	if edition < CurrentEdition {
		d.Profiles = maps.Clone(d.Profiles)
		for name, rules := range d.Profiles {
			d.Profiles[name] = rules.withFormerFirstByte()
		}
	}
	if edition != FirstEdition {
		return d
	}
	onlyIfOn := func(setting *bool) *bool { // it took an endpoint's false for nothing said
		if setting != nil && *setting {
			return setting
		}
		return nil
	}
	d.Endpoints = slices.Clone(d.Endpoints)
	for n, e := range d.Endpoints {
		d.Endpoints[n].AutoRedeliver = onlyIfOn(e.AutoRedeliver)
		d.Endpoints[n].SvixHeaders = onlyIfOn(e.SvixHeaders)
	}
	return d
}

func (r Rules) withFormerFirstByte() Rules {
	r.Timeouts.FirstByte = cmp.Or(r.FormerFirstByte, r.Timeouts.FirstByte)
	r.FormerFirstByte = 0
	return r
}

// TenantsProfile names that of an endpoint with a tenant, where it names none.
func (p Policy) TenantsProfile() string {
	if p.Edition == FirstEdition {
		return cmp.Or(p.TenantDefaults.Profile, DefaultProfile)
	}
	return cmp.Or(p.TenantDefaults.Profile, CustomerProfile)
}

// Keeping is how long something is stored.
type Keeping time.Duration

// AsTheLog is for as long as the log's retention.
const AsTheLog Keeping = math.MaxInt64

// KeepingOf reads a switch.
func KeepingOf(kept bool) Keeping {
	if kept {
		return AsTheLog
	}
	return 0
}

// UnmarshalJSON also takes a switch, as the first edition's revisions have.
func (k *Keeping) UnmarshalJSON(text []byte) error {
	var kept bool
	if json.Unmarshal(text, &kept) == nil {
		*k = KeepingOf(kept)
		return nil
	}
	return json.Unmarshal(text, (*time.Duration)(k))
}

// KeepsUnsubscribed is how long an event that goes nowhere is stored. The default outlasts a bad revision on a Friday.
func (p Policy) KeepsUnsubscribed() Keeping {
	switch {
	case p.KeepUnsubscribed != nil:
		return *p.KeepUnsubscribed
	case p.Edition == FirstEdition:
		return 0
	}
	return Keeping(3 * webhook.Day)
}
