package engine

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/webhook"
)

// settler moves an incident to its placement, out of the storm that it has left, if any, and returns it.
type settler = func(left *incident.Incident, to incident.Placement) (*incident.Incident, error)

// group has incident.Group say who speaks for a candidate, which is in the storm from, if any. Only
// here does a member write to its storm, or all their endpoints would queue for one row.
func (e *lockedEndpoint) group(c incident.Candidate, from webhook.IncidentID, settle settler) (err error) {
	var locked []*lockedIncident
	if c.NeedsScene() {
		locked, err = e.lockStorms(from)
		if err != nil {
			return err
		}
	}
	scene := incident.Scene{Storms: incidentsOf(locked), Now: e.now}
	if from != 0 {
		own, err := e.lockIncident(from)
		if err != nil || c.Rules.DigestOnly && !own.Open() { // a customer's alone must not bring back pages
			return err
		}
		c.Own = own.Incident
		locked = append(locked, own)
	}
	if scene.NeedsAlone(c) {
		scene.Alone, err = e.db.CountAloneSince(e.now.Add(-c.Rules.StormWindow))
		if err != nil {
			return err
		}
	}
	grouping := incident.Group(c, scene)
	if grouping.Kind == incident.KindMember && grouping.Storm == nil {
		grouping.Storm, err = e.newStorm(c, grouping)
		if err != nil {
			return err
		}
		locked = append(locked, unsaved(grouping.Storm))
	}
	member, err := settle(c.Own, grouping.Placement())
	if err != nil {
		return err
	}
	grouping.Take(member, c, e.now)
	for _, storm := range locked {
		if err := e.saveIncident(storm); err != nil {
			return err
		}
	}
	return nil
}

// regroup places the open incident again, if it is a storm's member that now calls for more.
func (e *lockedEndpoint) regroup(critical bool) error {
	member := e.open.Incident
	if !member.InStorm() {
		return nil
	}
	return e.group(member.Candidate(critical), member.Storm, func(left *incident.Incident, to incident.Placement) (*incident.Incident, error) {
		if to.Storm != left.ID {
			left.Release(member, e.now)
			member.Move(to, e.now)
		}
		return member, nil
	})
}

func (t *tx) lockStorms(except webhook.IncidentID) (storms []*lockedIncident, err error) {
	rows, err := t.db.LockStorms(except)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		storm, err := t.track(row)
		if err != nil {
			return nil, err
		}
		storms = append(storms, storm)
	}
	return storms, nil
}

func incidentsOf(locked []*lockedIncident) (incidents []*incident.Incident) {
	for _, i := range locked {
		incidents = append(incidents, i.Incident)
	}
	return incidents
}

// newStorm opens one whose own alert goes where this endpoint's would, or else its event type's.
func (e *lockedEndpoint) newStorm(first incident.Candidate, grouping incident.Grouping) (*incident.Incident, error) {
	id, err := e.db.NextIncidentID()
	if err != nil {
		return nil, err
	}
	storm := grouping.NewStorm(id, first, e.now)
	if !storm.OfType() {
		storm.Team = e.Team
		storm.Profile = e.live.ProfileOf(e.Endpoint.Endpoint)
	}
	return storm, e.govern(storm)
}

// catchUp works out what is not kept up to date in the rows: a storm's sums, and a member's tier.
func (t *tx) catchUp(incidents ...*incident.Incident) error {
	storms := map[webhook.IncidentID]*incident.Incident{}
	for _, i := range incidents {
		if i.IsStorm() {
			if err := t.gather(i); err != nil {
				return err
			}
		}
		if !i.InStorm() {
			continue
		}
		if storms[i.Storm] == nil {
			storm, err := t.db.Incident(i.Storm)
			if missing(err) { // it may have been pruned a moment before its members
				storm = &incident.Incident{}
			} else if err != nil {
				return err
			}
			storms[i.Storm] = storm
		}
		i.Under(storms[i.Storm])
		if i.Open() {
			i.Follow(storms[i.Storm], t.now)
		}
	}
	return nil
}

func (t *tx) gather(storm *incident.Incident) error {
	cohorts, err := t.db.Cohorts(storm.ID)
	if err != nil {
		return err
	}
	for n, cohort := range cohorts {
		cohorts[n].Rules, err = t.escalationFor("", cohort.Team, cohort.Profile)
		if err != nil {
			return err
		}
	}
	storm.Gather(cohorts, t.now)
	return nil
}

// showMembers gives note each kind of member that can page, if this is a storm.
func (i incidentScope) showMembers(note func([]incident.Likeness, time.Time)) error {
	if !i.IsStorm() {
		return nil
	}
	members, err := i.db.Likenesses(i.ID)
	if err != nil {
		return err
	}
	note(members, i.now)
	return nil
}

// listMembers names in a storm's thread one reply's worth of those that it has yet to, and reports whether there may be more.
func (i incidentScope) listMembers() (more bool, err error) {
	if !i.IsStorm() {
		return false, nil
	}
	next, err := i.db.MembersJoinedAfter(i.ID, i.ListedUntil, incident.NamesPerReply)
	if err != nil {
		return false, err
	}
	return i.ListNext(next), nil
}

// resolve ends an incident. A storm first names any member that its thread has not.
func (i incidentScope) resolve(by string) (err error) {
	for more := true; more; {
		more, err = i.listMembers()
		if err != nil {
			return err
		}
	}
	i.Resolve(by, i.now)
	return nil
}
