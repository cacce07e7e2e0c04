package web

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// longestSurvey is how long an incident's page waits to learn whether a rollback has left anything to send.
const longestSurvey = 2 * time.Second

// rollbackPage shows all that a rollback will do, and asks.
type rollbackPage struct {
	*visit
	*v1.PreviewRollBackResponse
	Incident int64
}

// Changes has a line for each.
func (p rollbackPage) Changes() []string { return strings.Split(p.GetDiff(), "\n") }

// Mends reports whether there is anything to send afterwards.
func (p rollbackPage) Mends() bool { return stands(p.GetDamage()) }

func stands(d *v1.Damage) bool { return d.GetFailed()+d.GetMissed() > 0 || d.GetMoreMissed() }

// typedRevision is the one that the page showed, so that a second press, or a second person's, goes no further back.
func (v *visit) typedRevision() (int64, error) {
	revision, err := strconv.ParseInt(v.Typed("revision"), 10, 64)
	if err != nil || revision <= 0 {
		return 0, webhook.Reject(webhook.Invalid, "", "the form names no revision; load the page again")
	}
	return revision, nil
}

func (v *visit) previewRollback() error {
	id, err := v.number()
	if err != nil {
		return err
	}
	suspect, err := v.typedRevision()
	if err != nil {
		return err
	}
	preview, err := v.config().PreviewRollBack(v.ctx, &v1.PreviewRollBackRequest{From: suspect, IncidentId: id})
	if err != nil {
		return err
	}
	return v.render(fmt.Sprintf("Roll back revision %d?", suspect), "rollback.html", rollbackPage{v, preview, id})
}

func (v *visit) undoRevision() (notice string, err error) {
	suspect, err := v.typedRevision()
	if err != nil {
		return "", err
	}
	restored, err := v.config().RollBackConfig(v.ctx, &v1.RollBackConfigRequest{From: suspect})
	return fmt.Sprintf("Rolled back revision %d, and restored revision %d.", suspect, restored.GetRevision().GetRestores()), err
}

func (v *visit) rollBack() error {
	notice, err := v.undoRevision()
	return v.goTo(v.here(), notice, err)
}

func (v *visit) rollBackAndRedeliver() error {
	notice, err := v.undoRevision()
	if err != nil {
		return err
	}
	if err := v.redeliverAfter(notice); !webhook.Rejected(err, webhook.NotNow) { // which means that there is nothing to send
		return err
	}
	return v.goTo(v.here(), notice, nil)
}

// unmended returns a revision that was rolled back if something that it broke has yet to be sent, and otherwise zero.
func (v *visit) unmended(revision int64) (int64, error) {
	if revision == 0 || !v.May("ConfigService/RedeliverRevision") {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(v.ctx, longestSurvey)
	defer cancel()
	left, err := v.config().RedeliverRevision(ctx, &v1.RedeliverRevisionRequest{Revision: revision, DryRun: true})
	if ctx.Err() != nil { // there is much to look through, so the button is worth having
		return revision, nil
	}
	if err != nil || !stands(left.GetDamage()) {
		return 0, err
	}
	return revision, nil
}
