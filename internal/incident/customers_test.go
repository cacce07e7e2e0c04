package incident_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// fresh began to fail a minute before the survey, and well is delivered to.
var (
	fresh = incident.Customer{
		WasHealthy: true, Failures: 2, LastSuccessAt: at(-2 * time.Minute), TroubleSince: at(-time.Minute), LastFailureAt: epoch,
	}
	well = incident.Customer{WasHealthy: true, LastSuccessAt: epoch}
)

// spread makes endpoints like one, which go to some tenants in turn.
func spread(like incident.Customer, endpoints, tenants int, prefix string) (customers []incident.Customer) {
	for n := range endpoints {
		like.Endpoint = fmt.Sprint(prefix, n)
		like.Tenant = fmt.Sprint(prefix, n%tenants)
		customers = append(customers, like)
	}
	return customers
}

func surveyOf(groups ...[]incident.Customer) incident.Survey {
	return incident.Survey{Customers: slices.Concat(groups...), Rules: rules, Now: epoch}
}

func TestWhenCustomersFailuresAreOurs(t *testing.T) {
	lastWell := func(ago time.Duration) incident.Customer {
		return incident.Customer{WasHealthy: true, LastSuccessAt: at(-ago)}
	}
	longDead := incident.Customer{WasHealthy: true, Failures: 50, TroubleSince: at(-time.Hour), LastSuccessAt: at(-2 * time.Hour)}
	six := spread(fresh, 6, 6, "f")
	for name, c := range map[string]struct {
		survey incident.Survey
		want   bool
	}{
		"nobody":                         {surveyOf(), false},
		"four endpoints":                 {surveyOf(spread(fresh, 4, 4, "f")), false},
		"five, of three tenants":         {surveyOf(spread(fresh, 5, 3, "f")), true},
		"fifty, of two":                  {surveyOf(spread(fresh, 50, 2, "f")), false},
		"30%":                            {surveyOf(six, spread(well, 14, 14, "w")), true},
		"just under":                     {surveyOf(six, spread(well, 15, 15, "w")), false},
		"a large healthy tenant is one":  {surveyOf(six, spread(well, 1000, 1, "w")), true},
		"a large failing tenant is one":  {surveyOf(spread(fresh, 300, 3, "f"), spread(well, 8, 8, "w")), false},
		"a quarter of each tenant's":     {surveyOf(six, spread(well, 18, 6, "f")), false},
		"the long dead do not dilute":    {surveyOf(six, spread(longDead, 50, 50, "d")), true},
		"nor do they add":                {surveyOf(spread(fresh, 4, 4, "f"), spread(longDead, 50, 50, "d")), false},
		"well within a window before":    {surveyOf(six, spread(lastWell(6*time.Minute-1), 15, 15, "w")), false},
		"idle for a whole window before": {surveyOf(six, spread(lastWell(6*time.Minute), 15, 15, "w")), true},
	} {
		assert.Equal(t, c.want, c.survey.BreaksOut(), name)
	}
}

func TestWhichEndpointsHaveJustBegunToFail(t *testing.T) {
	type C = incident.Customer
	for name, c := range map[string]struct {
		change func(*C)
		want   bool
	}{
		"within the window":     {func(c *C) { c.TroubleSince = at(-5*time.Minute + 1) }, true},
		"a window ago":          {func(c *C) { c.TroubleSince = at(-5 * time.Minute) }, false},
		"twice, just now":       {func(c *C) { c.TroubleSince = epoch }, true},
		"once, for a moment":    {func(c *C) { c.Failures, c.TroubleSince = 1, at(-30*time.Second+1) }, false},
		"once, and it lasts":    {func(c *C) { c.Failures, c.TroubleSince = 1, at(-30*time.Second) }, true},
		"never healthy":         {func(c *C) { c.WasHealthy = false }, false},
		"in a storm already":    {func(c *C) { c.Member = true }, false},
		"not in trouble at all": {func(c *C) { c.TroubleSince = never }, false},
	} {
		customer := fresh
		c.change(&customer)
		endpoints, _ := surveyOf([]C{customer}).Fresh()
		assert.Equal(t, c.want, len(endpoints) == 1, name)
	}
}

func TestAnOutbreaksClockIsWhenHalfHadBegun(t *testing.T) {
	customers := spread(fresh, 4, 4, "f")
	for n, ago := range []time.Duration{10, 280, 20, 30} {
		customers[n].TroubleSince = at(-ago * time.Second)
	}
	_, clock := surveyOf(customers).Fresh()
	assert.Equal(t, at(-30*time.Second), clock)
}

func TestWhenAnOutbreakIsOver(t *testing.T) {
	members := func(n int, lastFailed time.Duration) []incident.Customer {
		return spread(incident.Customer{Member: true, TroubleSince: at(-time.Hour), LastFailureAt: at(-lastFailed)}, n, n, "m")
	}
	for name, c := range map[string]struct {
		members         []incident.Customer
		well, recovered int
		want            bool
	}{
		"three tenants still fail":      {members(3, 0), 0, 0, false},
		"two do":                        {members(2, 0), 0, 0, true},
		"half of storm_share does":      {members(3, 0), 17, 0, false},
		"less does":                     {members(3, 0), 18, 0, true},
		"30% are back, the rest idle":   {members(7, time.Minute), 3, 3, true},
		"fewer are back":                {members(8, time.Minute), 3, 3, false},
		"the rest have failed lately":   {members(7, time.Minute-1), 3, 3, false},
		"the rest are only late":        {members(7, 2*time.Hour), 3, 3, false},
		"three back for each failing":   {members(3, 0), 9, 9, true},
		"fewer back for each that does": {members(3, 0), 8, 8, false},
	} {
		survey := surveyOf(c.members, spread(well, c.well, c.well, "w"))
		survey.Recovered = c.recovered
		assert.Equal(t, c.want, survey.Over(), name)
	}
}

func TestCustomersPageOnlyWhileTheirOutbreakLasts(t *testing.T) {
	customers := []incident.Cohort{failing(func(c *incident.Cohort) { c.Customer = true })}
	storm := stormOf()
	storm.Outbreak = true
	storm.Gather(customers, epoch)
	assert.Equal(t, at(5*time.Minute), storm.NextStepAt())

	storm.EndOutbreak("Most have recovered", epoch)
	storm.EndOutbreak("Most have recovered", epoch)
	storm.Gather(customers, epoch)
	assert.Equal(t, []notify.Kind{notify.Reply}, takeKinds(storm))
	assert.Equal(t, never, storm.NextStepAt())
}

func TestBecomingACustomersEndsItsPages(t *testing.T) {
	i := atTier(webhook.TierEngineering)
	i.Silence(at(time.Hour))
	assert.Equal(t, []notify.Audience{notify.OnCall, notify.Lead}, takePages(i, notify.ResolvePage))
	assert.True(t, i.Silent())
	assert.Equal(t, never, i.NextStepAt())
}
