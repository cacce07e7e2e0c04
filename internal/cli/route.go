package cli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/hookgov/hookgov/escalation/tiers"
	"github.com/hookgov/hookgov/internal/config"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/policy"
	"github.com/hookgov/hookgov/internal/signing"
	"github.com/hookgov/hookgov/internal/webhook"
)

type configRouteCmd struct {
	Endpoint string `arg:"" help:"The endpoint's name."`
	policyFile
	Tenant  string `placeholder:"NAME" help:"Suppose that it has this tenant."`
	Team    string `placeholder:"NAME" help:"Suppose that it has this team."`
	Profile string `placeholder:"NAME" help:"Suppose that it has this profile."`
}

func (cmd *configRouteCmd) Run(con *console) error {
	document, err := config.LoadWithoutSecrets(cmd.File)
	if err != nil {
		return err
	}
	e, listed := document.ByName()[cmd.Endpoint]
	if !listed && cmd.Tenant+cmd.Team+cmd.Profile == "" {
		return fmt.Errorf("%s has no endpoint %q; for one made through the API, give its --tenant, --team or --profile", cmd.File, cmd.Endpoint)
	}
	e.Tenant, e.Team, e.Profile = cmp.Or(cmd.Tenant, e.Tenant), cmp.Or(cmd.Team, e.Team), cmp.Or(cmd.Profile, e.Profile)
	if err := config.CheckUnder(document.Policy, e); err != nil {
		return err
	}
	rules := document.For(e)

	var about facts
	about.add("Endpoint", cmd.Endpoint)
	about.add("Tenant", e.Tenant)
	about.add("Team", cmp.Or(e.Team, "none"))
	about.add("Profile", document.ProfileOf(e))
	about.add("Workflow", string(rules.Workflow))
	about.add("Signatures", schemeNames(rules.Schemes()))
	about.add("Transform", rules.Transform)
	about.add("Retries", cmp.Or(when(rules.Retry.AllFailures, "every failure but a 410"), "time-outs, network errors, 429 and 5xx"))
	about.add("Probes", "after "+webhook.FormatDuration(rules.Circuit.RecoveryTimeout)+when(rules.Circuit.MaxRecoveryTimeout > rules.Circuit.RecoveryTimeout, ", doubling up to "+webhook.FormatDuration(rules.Circuit.MaxRecoveryTimeout)))
	about.add("On recovery", when(rules.AutoRedeliver, "what failed is sent again"))
	con.table("", about)
	con.heading("Schedule")
	con.table("  ", scheduleRows(rules))
	con.heading("Who is told, from when an incident opens")
	con.table("  ", tierRows(rules.Escalation, cmp.Or(e.MaxTier, webhook.TierEngineering)))
	con.heading("From its first failure, if no success follows")
	con.table("  ", contactRows(rules, e.Contacts))
	return nil
}

func schemeNames(schemes []signing.Scheme) string {
	names := make([]string, len(schemes))
	for n, scheme := range schemes {
		names[n] = scheme.Name + when(!scheme.Until.IsZero(), " until "+scheme.Until.Format(time.RFC3339))
	}
	return strings.Join(names, ", ")
}

func scheduleRows(rules policy.Rules) [][]string {
	rows := [][]string{{"PRIORITY", "DEADLINE", "ATTEMPTS", "WAITS"}}
	for _, priority := range webhook.Priorities {
		const shown = 12
		var waits []string
		for n := range min(rules.Budget(priority)-1, shown) {
			waits = append(waits, webhook.FormatDuration(rules.Retry.Schedule[min(n, len(rules.Retry.Schedule)-1)]))
		}
		rows = append(rows, []string{
			priority.String(), webhook.FormatDuration(rules.Priorities[priority].Deadline), itoa(rules.Budget(priority)),
			cell(strings.Join(waits, ", ") + when(rules.Budget(priority)-1 > shown, ", …")),
		})
	}
	return rows
}

func minute(after time.Duration) string {
	if after%time.Minute != 0 || after > 2*time.Hour {
		return "after " + webhook.FormatDuration(after)
	}
	return fmt.Sprintf("minute %d", after/time.Minute)
}

func tierRows(rules policy.Escalation, last webhook.Tier) (rows [][]string) {
	if rules.DigestOnly {
		rows = [][]string{
			{"every " + webhook.FormatDuration(rules.DigestEvery), "Digest", "post in " + rules.AlertChannel + "; nobody is paged"},
			{"in a storm", "", "if many customers begin to fail together, the fault is ours:"},
		}
	}
	for number := webhook.TierAutomated; number <= last; number++ {
		tier := tiers.Of(number)
		var deeds []string
		for _, role := range tier.Pages {
			deeds = append(deeds, "page "+role.Under(rules).Name())
		}
		for _, role := range tier.PagesIfCritical {
			deeds = append(deeds, "page "+role.Under(rules).Name()+" if a critical delivery is hit")
		}
		for _, kind := range tier.Posts {
			switch kind {
			case notify.PostAlert:
				deeds = append(deeds, notify.Notice{Kind: kind}.Deed(rules))
			case notify.PostSummary:
				deeds = append(deeds, "post in #"+rules.IncidentChannelPrefix+"<date>"+when(len(rules.Responders) > 0, " and invite "+strings.Join(rules.Responders, ", ")))
			}
		}
		rows = append(rows, []string{minute(tier.After(rules)), fmt.Sprint("Tier ", int(number)), strings.Join(deeds, "; ")})
	}
	return rows
}

func contactRows(rules policy.Rules, contacts []string) [][]string {
	mail := cmp.Or(when(len(contacts) > 0, "mail "+strings.Join(contacts, ", ")), "no mail, since it has no contacts")
	rows := [][]string{{minute(rules.NotifyAfter), string(webhook.Failing), mail}}
	if rules.DisableAfter == 0 {
		return append(rows, []string{"never", string(webhook.Disabled), "its profile has no disable_after"})
	}
	return append(rows, []string{minute(rules.DisableAfter - rules.Warning()), string(webhook.DisablingSoon), mail}, []string{minute(rules.DisableAfter), string(webhook.Disabled), mail})
}
