package sim

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
)

// company is the one that the outages befall.
type company struct {
	*study
	// narrow takes two requests at once. bystander has troubles of its own.
	victim, narrow, ofAPI, bystander *entry
	// neighbours share a host, and partners a tenant. Both page.
	neighbours, partners, customers []*entry
	// guilty is the revision that has caused the outage, or zero.
	guilty int64
}

func newCompany(s *study) *company {
	c := &company{study: s, victim: s.add("billing", ""), narrow: s.add("search", ""), bystander: s.add("mailer", "")}
	c.narrow.settings["max_in_flight"] = "2"
	for n := range 3 {
		neighbour, partner := s.add(fmt.Sprint("app-", n), ""), s.add(fmt.Sprint("partner-", n), "partner")
		neighbour.settings["url"] = fmt.Sprint("https://apps.example.com/", n)
		partner.settings["profile"] = "default"
		c.neighbours = append(c.neighbours, neighbour)
		c.partners = append(c.partners, partner)
	}
	for n := range 5 + s.dice.IntN(4) {
		c.customers = append(c.customers, s.add(fmt.Sprint("customer-", n), fmt.Sprint("customer", n)))
	}
	c.deploy()
	c.ofAPI = &entry{name: "ledger"}
	_, err := s.reader().CreateEndpoint(background, &v1.CreateEndpointRequest{Endpoint: &v1.Endpoint{Name: "ledger", Url: "https://ledger.example.com/v1"}})
	require.NoError(s.t, err)
	return c
}

func (c *company) all() []*entry { return append(slices.Clone(c.entries), c.ofAPI) }

func (c *company) sendEachTypeToAll() {
	for _, e := range c.all() {
		c.emit(e, eventNames[0], high, "")
		c.emit(e, eventNames[1], high, "")
	}
}

// prepare has it at work for some minutes, with edits and with failures that are not the outage's.
func (c *company) prepare() {
	for _, e := range c.all() {
		c.repeat(c.about(between(c.dice, 20*time.Second, time.Minute)), func() { c.emit(e, pick(c.dice, eventNames[:2]), pick(c.dice, priorities[1:3]), "") })
	}
	c.inTurn(func() {
		pick(c.dice, harmlessEdits)(c)
		c.deploy()
		c.sendEachTypeToAll()
	})
	c.runFor(between(c.dice, 5*time.Second, time.Minute))
	for _, unlucky := range []*entry{c.bystander, c.customers[len(c.customers)-1]} {
		if c.dice.IntN(2) == 0 {
			c.spawn(between(c.dice, time.Second, 3*time.Minute), "bad luck", func() { c.answers(pick(c.dice, downs), to(unlucky.name)) })
		}
	}
	c.inTurn(c.editInnocently)
	c.runFor(between(c.dice, 100*time.Millisecond, time.Minute))
}

func (c *company) editInnocently() {
	pick(c.dice, innocentEdits)(c)
	c.deploy()
}

// verdict is what on-call was told of one outage.
type verdict struct {
	// atAlert is the first diagnosis as the incident opens, and atPage as it was last given before Tier 2.
	atAlert, atPage cause
	wrongRollback   bool
}

const (
	lookEvery = 10 * time.Second
	noticedBy = 10 * time.Minute
)

func (c *company) follow(hit *entry) verdict {
	told := verdict{atAlert: noIncident, atPage: noIncident}
	for until := time.Now().Add(noticedBy); time.Now().Before(until); c.runFor(lookEvery) {
		shown := c.alertFor(hit)
		if shown == nil || shown.GetDiagnosis()[0].GetHeadline() == "The trouble has passed" {
			continue
		}
		told.atPage = causeIn(shown.GetDiagnosis()[0].GetHeadline())
		if told.atAlert == noIncident {
			told.atAlert = told.atPage
			until = shown.GetIncident().GetOpenedAt().AsTime().Add(5 * time.Minute)
		}
		for _, finding := range shown.GetDiagnosis() {
			told.wrongRollback = told.wrongRollback || finding.GetSuspectRevision() != 0 && finding.GetSuspectRevision() != c.guilty
		}
	}
	return told
}

// alertFor is the open incident that tells our people of an endpoint's trouble, or nil.
func (c *company) alertFor(e *entry) *v1.GetIncidentResponse {
	listed, err := c.reader().ListIncidents(background, &v1.ListIncidentsRequest{Endpoint: e.name})
	require.NoError(c.t, err)
	if len(listed.GetIncidents()) == 0 || listed.GetIncidents()[0].GetDigestOnly() {
		return nil
	}
	id := listed.GetIncidents()[0].GetId()
	if storm := listed.GetIncidents()[0].GetStormId(); storm != 0 {
		id = storm
	}
	shown, err := c.reader().GetIncident(background, &v1.GetIncidentRequest{Id: id, WithoutMembers: true})
	require.NoError(c.t, err)
	return shown
}

func kindOf(seed uint64) outageKind { return outageKinds[seed%uint64(len(outageKinds))] }

func diagnoseOutage(t *testing.T, seed uint64) (told verdict) {
	inStudy(t, seed, func(s *study) {
		var c *company
		s.inTurn(func() { c = newCompany(s) })
		c.prepare()
		var hit *entry
		c.inTurn(func() { hit = kindOf(seed).begin(c) })
		if c.dice.IntN(3) == 0 {
			c.spawn(between(c.dice, time.Second, 2*time.Minute), "an edit", c.editInnocently)
		}
		told = c.follow(hit)
	})
	return told
}

// TestDiagnoses is `make diagnose`.
func TestDiagnoses(t *testing.T) {
	seeds := seedsOfStudy(len(outageKinds))
	if testing.Short() {
		seeds = seeds[:2]
	}
	table := map[string]map[cause]int{}
	var rightAtAlert, rightAtPage int
	var misses, wrongRollbacks []uint64
	for _, seed := range seeds {
		kind, told := kindOf(seed), diagnoseOutage(t, seed)
		if table[kind.name] == nil {
			table[kind.name] = map[cause]int{}
		}
		table[kind.name][told.atPage]++
		if told.atAlert == kind.cause {
			rightAtAlert++
		}
		if told.atPage == kind.cause {
			rightAtPage++
		} else {
			misses = append(misses, seed)
		}
		if told.wrongRollback {
			wrongRollbacks = append(wrongRollbacks, seed)
		}
	}
	printTable(table)
	fmt.Printf("Of %d outages, %d had the right diagnosis first at Tier 2, and %d at the first alert. Rollback was advised for an innocent revision in %d.\n",
		len(seeds), rightAtPage, rightAtAlert, len(wrongRollbacks))
	assert.LessOrEqual(t, len(misses), (len(seeds)+1)/20, "wrong at seeds %v", misses)
	assert.Empty(t, wrongRollbacks)
}

func printTable(table map[string]map[cause]int) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(out, "OUTAGE\tCAUSE\tRIGHT\tOTHER DIAGNOSES")
	for _, kind := range outageKinds {
		var others []string
		for _, given := range slices.Sorted(maps.Keys(table[kind.name])) {
			if given != kind.cause {
				others = append(others, fmt.Sprintf("%s %d", given, table[kind.name][given]))
			}
		}
		_, _ = fmt.Fprintf(out, "%s\t%s\t%d\t%s\n", kind.name, kind.cause, table[kind.name][kind.cause], strings.Join(others, ", "))
	}
	_ = out.Flush()
}
