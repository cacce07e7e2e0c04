package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// openStorms is a range of the index of open incidents, since ';' follows ':'.
const openStorms = `resolved_at = 0 AND endpoint > 'storm:' AND endpoint < 'storm;'`

// lockStorms locks the open ones but one, and lists them the oldest first.
func (t *tx) lockStorms(except webhook.IncidentID) (locked []*lockedIncident, storms []*incident.Incident, err error) {
	// This lock makes the count that decides on a storm exact.
	if err := t.get(`SELECT one FROM counters` + t.dialect.forUpdate).scan(new(int)); err != nil {
		return nil, nil, err
	}
	locked, err = t.lockIncidents(`WHERE `+openStorms+` AND id <> $1`, except)
	for _, storm := range locked {
		storms = append(storms, storm.Incident)
	}
	slices.SortFunc(storms, func(a, b *incident.Incident) int { return int(a.ID - b.ID) })
	return locked, storms, err
}

// newStorm opens one whose own alert goes where this endpoint's would.
func (e *lockedEndpoint) newStorm() (*incident.Incident, error) {
	id, err := e.nextIncidentID()
	storm := incident.NewStorm(id, e.now)
	storm.Team, storm.Profile = e.Team, e.live.ProfileOf(e.Endpoint.Endpoint)
	return storm, cmp.Or(err, e.govern(storm))
}

// catchUp works out what is not kept up to date in the rows: a storm's sums, and a member's tier.
func (t *tx) catchUp(incidents ...*incident.Incident) (err error) {
	storms := map[webhook.IncidentID]*incident.Incident{}
	for n := 0; err == nil && n < len(incidents); n++ {
		switch i := incidents[n]; {
		case i.IsStorm():
			err = t.gather(i)
		case i.InStorm():
			if storms[i.Storm] == nil {
				var found []*incident.Incident
				found, err = t.incidents(`WHERE id = $1`, i.Storm)
				storms[i.Storm] = append(found, &incident.Incident{})[0] // it may have been pruned a moment before its members
			}
			if i.Under(storms[i.Storm]); i.Open() {
				i.Follow(storms[i.Storm], t.now)
			}
		}
	}
	return err
}

func (t *tx) gather(storm *incident.Incident) error {
	const alike = `team, profile, customer, resolved_at = 0, quiet_since <> 0, serious, max_tier`
	live, err := t.livePolicy()
	if err != nil {
		return err
	}
	var cohorts []incident.Cohort
	var c incident.Cohort
	var of webhook.Endpoint
	err = t.get(`SELECT `+alike+`, count(*), sum(hit), sum(critical), sum(failed), min(clock_start)
		FROM incidents WHERE storm_id = $1 GROUP BY `+alike+`, critical > 0 ORDER BY team`, storm.ID).forEach(func() {
		c.Rules = live.For(of).Escalation
		cohorts = append(cohorts, c)
	}, &of.Team, &of.Profile, &c.Customer, &c.Open, &c.Quiet, &c.Serious, &c.MaxTier, &c.Members, &c.Hit, &c.Critical, &c.Failed, &c.ClockStart)
	storm.Gather(cohorts, t.now)
	return err
}

// noteSeen limits what a person has just silenced to the members that the storm has now.
func (i incidentScope) noteSeen() error { return i.showMembers(i.NoteSeen) }

// showMembers gives note each kind of member that can page, if this is a storm.
func (i incidentScope) showMembers(note func([]incident.Likeness, time.Time)) error {
	if !i.IsStorm() {
		return nil
	}
	members, err := all(i.get(`SELECT DISTINCT symptom, team, tenant, host, critical > 0, max_tier FROM incidents
		WHERE storm_id = $1 AND resolved_at = 0 AND serious`, i.ID),
		func(l *incident.Likeness) []any {
			return []any{&l.Symptom, &l.Team, &l.Tenant, &l.Host, &l.Critical, &l.MaxTier}
		})
	note(members, i.now)
	return err
}

// listMembers names in a storm's thread one reply's worth of those that it has yet
// to, and reports whether there may be more.
func (i incidentScope) listMembers() (more bool, err error) {
	if !i.IsStorm() {
		return false, nil
	}
	var endpoints []string
	var endpoint string
	var joinedAt, until time.Time
	skipped, size := 0, 0
	if i.ListedUntil.IsZero() { // store schema 1 kept only their number
		skipped = i.Listed
	}
	err = i.get(`SELECT endpoint, joined_at FROM incidents WHERE storm_id = $1 AND joined_at > $2 ORDER BY joined_at`+
		limitTo(incident.NamesPerReply)+` OFFSET CAST($3 AS INTEGER)`, i.ID, i.ListedUntil, skipped).forEach(func() {
		if size += len(endpoint + ", "); size <= incident.BytesPerReply {
			endpoints, until = append(endpoints, endpoint), joinedAt
		}
	}, &endpoint, &joinedAt)
	if len(endpoints) > 0 {
		i.List(endpoints, until)
	}
	return len(endpoints) == incident.NamesPerReply || size > incident.BytesPerReply, err
}

// resolve ends an incident. A storm first names any member that its thread has not.
func (i incidentScope) resolve(by string) (err error) {
	for more := true; more && err == nil; {
		more, err = i.listMembers()
	}
	i.Resolve(by, i.now)
	return err
}

// group has the rule say who speaks for a candidate, whose own storm is from, if any. settle moves it there, and returns it.
// Only here does a member write to its storm, or all their endpoints would queue for one row.
func (e *lockedEndpoint) group(c incident.Candidate, from webhook.IncidentID, settle func(left *incident.Incident, to incident.Placement) (*incident.Incident, error)) (err error) {
	c.Rules = e.Rules.Escalation
	scene := incident.Scene{Now: e.now}
	var locked []*lockedIncident
	if c.NeedsScene() {
		if locked, scene.Storms, err = e.lockStorms(from); err != nil {
			return err
		}
	}
	if from != 0 {
		own, err := e.lockIncident(from)
		if err != nil || c.Rules.DigestOnly && !own.Open() {
			return err
		}
		c.Own, locked = own.Incident, append(locked, own)
	}
	if scene.NeedsAlone(c) {
		if err := e.get(`SELECT count(*) FROM incidents WHERE opened_at > $1 AND resolved_at = 0 AND storm_id + 0 = 0
			AND endpoint NOT LIKE '%:%'`, e.now.Add(-c.Rules.StormWindow)).scan(&scene.Alone); err != nil {
			return err
		}
	}
	grouping := incident.Group(c, scene)
	storm, to := grouping.Storm, incident.Placement{Kind: grouping.Kind}
	if grouping.Kind == incident.KindMember {
		if storm == nil {
			if storm, err = e.newStorm(); err != nil {
				return err
			}
			storm.Overflow = grouping.Overflow
			locked = append(locked, &lockedIncident{Incident: storm})
		}
		to.Storm = storm.ID
	}
	member, err := settle(c.Own, to)
	if err == nil && storm != nil {
		storm.Take(member, c.Likeness, e.now)
	}
	for n := 0; err == nil && n < len(locked); n++ {
		err = e.saveIncident(locked[n])
	}
	return err
}

// regroup places the open incident again, if it is a storm's member that now calls for more.
func (e *lockedEndpoint) regroup(critical bool) error {
	member := e.open.Incident
	if !member.InStorm() {
		return nil
	}
	c := incident.Candidate{Likeness: member.Likeness(), Serious: member.Serious}
	c.Critical = c.Critical || critical
	return e.group(c, member.Storm, func(left *incident.Incident, to incident.Placement) (*incident.Incident, error) {
		if to.Storm != left.ID {
			left.Release(member, e.now)
			member.Move(to, e.now)
		}
		return member, nil
	})
}
