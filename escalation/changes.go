package escalation

import (
	"fmt"
	"strings"

	"github.com/hookgov/hookgov/internal/incident"
)

// This file is the change that has caused the trouble, if one has.

const shownDiffLines = 8

func configurationChanged(facts incident.Facts) (Finding, bool) {
	suspects, began := facts.Suspects(), facts.Subject.TroubleSince
	at := facts.Culprit(suspects)
	if at < 0 {
		return Finding{}, false
	}
	suspect := suspects[at]
	finding := Finding{
		Headline: "The configuration changed, and nothing has worked since",
		Evidence: []string{fmt.Sprintf("%s, %s before the trouble began:", describeChange(suspect), elapsed(suspect.At, began))},
		NextStep: "See what a rollback would do: hookgov config rollback --dry-run. " +
			"Roll it back with: make deploy-rollback (or: hookgov config rollback). Then press Redeliver.",
	}
	if suspect.At.After(began) {
		finding.Evidence = []string{describeChange(suspect) + ", after a rollback and before the latest failure:"}
	}
	if suspect.Revision == 0 {
		finding.NextStep = fmt.Sprintf("Undo the edit with: hookgov endpoint update %s. Then press Redeliver.", facts.Subject.Name)
	}
	if at > 0 || len(facts.Failures) == 0 || facts.Type.Event != "" { // something may have worked
		finding.Headline = "The configuration changed before it began"
	}
	finding.Evidence = append(finding.Evidence, diffAt(suspects, suspect)...)
	if answer := ownAnswer(facts); answer != "" {
		finding.Evidence = append(finding.Evidence, "That could cause what "+facts.Subject.Name+" got: "+answer)
	}
	switch latest := suspects[0]; {
	case at > 0 && latest.Restores != 0 && latest.Restores < suspect.Revision:
		finding.Evidence = append(finding.Evidence, "It has been rolled back since: "+describeChange(latest)+".")
		finding.NextStep = "Press Redeliver for all that it broke, unless that is done. Mend the policy file too, or the next deploy brings the fault back."
	case at > 0:
		finding.Evidence = append(finding.Evidence, "It has been changed again since: "+describeChange(latest)+".")
		finding.NextStep = "If the later change mended it, press Redeliver. If not, see: hookgov config history, then: hookgov config rollback --to <revision>"
	case suspect.Revision != 0 && facts.LiveRevision > suspect.Revision:
		finding.NextStep = fmt.Sprintf("A rollback would undo revision %d, which changed something else. "+
			"Undo this change in the policy file, and deploy that. Then press Redeliver.", facts.LiveRevision)
	case suspect.Restores != 0: // a second one would go further back, and not undo the first
		finding.NextStep = fmt.Sprintf("That was a rollback. Deploy a policy file with what it should have kept, "+
			"or undo all of it with: hookgov config rollback --to %d. Then press Redeliver.", suspect.Revision-1)
	default:
		finding.SuspectRevision = suspect.Revision
	}
	return finding, true
}

// diffAt has the lines of those that were made together with one.
func diffAt(changes []incident.Change, one incident.Change) (diff []string) {
	for _, change := range changes {
		if change.At.Equal(one.At) {
			diff = append(diff, strings.Split(change.Diff, "\n")...)
		}
	}
	if len(diff) <= shownDiffLines {
		return diff
	}
	return append(diff[:shownDiffLines], fmt.Sprintf("and %d more lines, in: hookgov config history", len(diff)-shownDiffLines))
}

func describeChange(change incident.Change) string {
	what := "An edit through the API"
	if change.Revision != 0 {
		what = fmt.Sprintf("Revision %d", change.Revision)
	}
	return fmt.Sprintf("%s, by %s, at %s", what, change.Author, incident.Stamp(change.At))
}
