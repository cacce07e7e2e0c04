package promises

import (
	"fmt"
	"time"
)

// Breach is a way to break a promise. It begins with the invariant's name.
type Breach string

// The breaches.
const (
	Lost           Breach = "accounted for: lost"
	NotRouted      Breach = "accounted for: not given to a subscriber"
	CanceledUnbid  Breach = "accounted for: canceled, and no one asked for that"
	GaveUpEarly    Breach = "accounted for: failed without cause"
	Untold         Breach = "accounted for: failed, and its owner was not told"
	Unwarned       Breach = "accounted for: expired or disabled with no warning"
	CannotResend   Breach = "accounted for: failed, and cannot be sent again"
	Altered        Breach = "unchanged: altered"
	Reprioritized  Breach = "unchanged: given another priority"
	OffContract    Breach = "unchanged: not signed or named as its profile says"
	Stray          Breach = "unchanged: never sent by a producer"
	OutOfOrder     Breach = "in order: sent after a later one"
	OverBudget     Breach = "within budget: too many attempts"
	WronglyCharged Breach = "within budget: charged for a failure that was not the receiver's"
	NeedlessRepeat Breach = "within budget: repeated without cause"
	Unfinished     Breach = "finished: still pending"
	LeftOpen       Breach = "finished: left open"
	Unalerted      Breach = "the right person: no alert"
	Unpaged        Breach = "the right person: no page in time"
	NeedlessAlert  Breach = "the right person: alerted for nothing"
	NeedlessPage   Breach = "the right person: paged for nothing"
	NeedlessMail   Breach = "the right person: mailed a stranger"
	WronglyOurs    Breach = "the right person: blamed our payloads without cause"
	WronglyTheirs  Breach = "the right person: a customer is blamed for our payloads"
	WronglyOff     Breach = "the right person: disabled without cause"
	NeverArrived   Breach = "true: logged as delivered, but not taken"
	Unlogged       Breach = "true: a request is not in the log"
	FalselyLate    Breach = "true: marked late, though it was not"
	LateUnmarked   Breach = "true: late, and not marked so"
	SentWhileHeld  Breach = "true: sent while it was held"
	WrongCount     Breach = "true: a count is wrong"
	UntrueMail     Breach = "true: a mail says what is not so"
	UntrueWarning  Breach = "true: a warning says what is not so"
	NeverSent      Breach = "true: a request is shown that was never sent"
	BrokenWord     Breach = "true: sent, though a page had said that it would not be"
	FalseRecovery  Breach = "true: counted as recovered, though it still failed"
	LeftBroken     Breach = "true: a redelivery left behind what a revision broke"
	Misdirected    Breach = "apart: sent where its owner did not send it"
	Trespass       Breach = "apart: a tenant changed what is another's"
	SentErased     Breach = "apart: sent after it was erased"
	Unaudited      Breach = "true: a change is not in the audit log"
	ChangeUntold   Breach = "apart: a new URL, of which its contacts were not told"
	StoodStill     Breach = "apart: held up, with nothing in its way"
	Leaked         Breach = "apart: a secret is in a message"
)

// Violation is one broken promise.
type Violation struct {
	Breach Breach
	At     time.Time
	Detail string
}

// Check returns every broken promise in a run.
func Check(record Record) []Violation {
	a := newAudit(record)
	for _, s := range a.stories {
		a.checkAccounted(s)
		a.checkUnchanged(s)
		a.checkBudget(s)
		a.checkLimits(s)
		a.checkLog(s)
		a.checkApart(s)
	}
	a.checkRouting()
	a.checkContracts()
	a.checkOrder()
	a.checkFinished()
	a.checkAlerts()
	a.checkPages()
	a.checkEventTypes()
	a.checkWarnings()
	a.checkDisabling()
	a.checkMail()
	a.checkCounts()
	a.checkReports()
	a.checkPagesOfLog()
	a.checkRecoveries()
	a.checkMends()
	a.checkCallers()
	a.checkTeams()
	a.checkManyHeld()
	a.checkAudit()
	a.checkChangesTold()
	return a.violations
}

func (a *audit) report(breach Breach, at time.Time, format string, args ...any) {
	a.violations = append(a.violations, Violation{breach, at, fmt.Sprintf(format, args...)})
}
