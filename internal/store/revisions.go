package store

import (
	"time"

	"github.com/hookgov/hookgov/internal/incident"
)

// Live says which policy is.
type Live struct {
	// Revision is zero until one is applied, and Edition is that of the defaults until then.
	Revision int64
	Edition  int
}

// Live reads that.
func (t *Tx) Live() (Live, error) {
	if t.live != nil {
		return *t.live, nil
	}
	return t.readLive("")
}

// LockLive holds the installation's row, which orders revisions and revocations.
func (t *Tx) LockLive() (Live, error) { return t.readLive(t.dialect.forUpdate) }

func (t *Tx) readLive(lock string) (live Live, err error) {
	if err := t.get(`SELECT revision, edition FROM installation`+lock).scan(&live.Revision, &live.Edition); err != nil {
		return live, err
	}
	t.live = &live
	return live, nil
}

// Revised reports whether the live revision is this transaction's, and may yet be undone.
func (t *Tx) Revised() bool { return t.revised }

// Revision is one application of the policy file, or one rollback.
type Revision struct {
	Number    int64
	Author    string
	CreatedAt time.Time
	// Restores is the revision that a rollback restored, or zero.
	Restores int64
	// Diff is what it changed, with secrets masked.
	Diff string
	// Previous is where a rollback goes from here.
	Previous int64
}

func (t *Tx) revisions(where string, args ...any) ([]Revision, error) {
	rows := t.get(`SELECT number, author, created_at, restores, diff, previous FROM revisions `+where, args...)
	return all(rows, func(r *Revision) []any {
		return []any{&r.Number, &r.Author, &r.CreatedAt, &r.Restores, &r.Diff, &r.Previous}
	})
}

// Revision reads one.
func (t *Tx) Revision(number int64) (Revision, error) {
	return only(t.revisions(`WHERE number = $1`, number))
}

// Revisions returns the newest 1,000, the live one first.
func (t *Tx) Revisions() ([]Revision, error) { return t.revisions(`ORDER BY number DESC LIMIT 1000`) }

// PolicyJSON is a revision's without its endpoints, and with its keys masked.
func (t *Tx) PolicyJSON(number int64) (text []byte, err error) {
	err = t.get(`SELECT policy FROM revisions WHERE number = $1`, number).scan(&text)
	return text, err
}

// DocumentJSON is the whole of it.
func (t *Tx) DocumentJSON(number int64) ([]byte, error) {
	var sealed []byte
	if err := t.get(`SELECT document FROM revisions WHERE number = $1`, number).scan(&sealed); err != nil {
		return nil, err
	}
	return t.unseal(sealed)
}

// InsertRevision makes it the live one.
func (t *Tx) InsertRevision(r Revision, policyJSON, documentJSON []byte) error {
	sealed, err := t.seal(documentJSON)
	if err != nil {
		return err
	}
	err = t.exec(`INSERT INTO revisions (number, author, created_at, previous, restores, diff, policy, document)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, r.Number, r.Author, r.CreatedAt, r.Previous, r.Restores, r.Diff, string(policyJSON), sealed)
	if err != nil {
		return err
	}
	t.live = nil
	t.revised = true
	return t.exec(`UPDATE installation SET revision = $1`, r.Number)
}

// RevisionsOfLastFiles lists those that were made from the file of the last start, or from the last that was applied.
func (t *Tx) RevisionsOfLastFiles() ([]int64, error) {
	return column[int64](t.get(`SELECT number FROM revisions WHERE at_start OR number = (SELECT file_revision FROM installation)
		ORDER BY number DESC LIMIT 100`))
}

// MarkApplied notes the revision of the file that was.
func (t *Tx) MarkApplied(number int64) error {
	return t.exec(`UPDATE installation SET file_revision = $1`, number)
}

// MarkStarted notes that of the file of this start.
func (t *Tx) MarkStarted(number int64) error {
	return t.exec(`UPDATE revisions SET at_start = (number = $1) WHERE at_start <> (number = $1)`, number)
}

// InsertChange notes one to an endpoint or, given none, to the whole policy.
func (t *Tx) InsertChange(endpoint string, change incident.Change) error {
	return t.exec(`INSERT INTO changes (endpoint, at, revision, author, diff, alters) VALUES ($1, $2, $3, $4, $5, $6)`,
		endpoint, change.At, change.Revision, change.Author, change.Diff, change.Alters)
}

// Changes lists the latest few of both kinds between two times, the newest first.
func (t *Tx) Changes(endpoint string, since, until time.Time) ([]incident.Change, error) {
	rows := t.get(`SELECT at, author, revision, diff, endpoint = '', alters, coalesce((SELECT restores FROM revisions WHERE number = changes.revision), 0)
		FROM changes WHERE endpoint IN ($1, '') AND at >= $2 AND at <= $3 ORDER BY at DESC, endpoint DESC LIMIT 20`, endpoint, since, until)
	return all(rows, func(c *incident.Change) []any {
		return []any{&c.At, &c.Author, &c.Revision, &c.Diff, &c.Shared, &c.Alters, &c.Restores}
	})
}

// LastChanged is when an endpoint's own settings last did, or zero if that is past the retention.
func (t *Tx) LastChanged(endpoint string) (time.Time, error) {
	return t.time(`SELECT coalesce(max(at), 0) FROM changes WHERE endpoint = $1`, endpoint)
}
