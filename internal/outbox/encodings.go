package outbox

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hookgov/hookgov/internal/webhook"
)

// PostgreSQL converts a database's text to UTF-8 for us. This file is for the text that it cannot convert, either way.

// storable escapes the characters that a database's encoding might not have.
func storable(tx pgx.Tx, text string) string {
	if tx.Conn().PgConn().ParameterStatus("server_encoding") == "UTF8" {
		return text
	}
	quoted := strconv.QuoteToASCII(text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// isUnreadable reports whether a query failed on bytes that stand for no character, as SQL_ASCII and WIN1252 can hold.
func isUnreadable(err error) bool {
	const notInRepertoire, untranslatable = "22021", "22P05"
	failure, fromServer := errors.AsType[*pgconn.PgError](err)
	return fromServer && (failure.Code == notInRepertoire || failure.Code == untranslatable)
}

// setAsideUnreadable finds the rows that have failed a whole batch in that way.
func (r *Relay) setAsideUnreadable(ctx context.Context, limit int) error {
	tx, err := r.Table.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback(ctx) }()
	if _, err := tx.Exec(ctx, `SET LOCAL client_encoding = 'SQL_ASCII'`); err != nil { // which converts nothing
		return err
	}
	rows, err := waitingRows(ctx, tx, r.held, limit)
	if err != nil {
		return err
	}
	refused, err := unreadableAmong(ctx, tx, rows)
	if err != nil {
		return err
	}
	if len(refused) == 0 {
		return errors.New("PostgreSQL could not convert a row of hookgov_outbox to UTF-8, and that row has since changed")
	}
	if err := r.alertOf(ctx, refused); err != nil {
		return err
	}
	return r.settleAll(ctx, tx, batch{refused: refused})
}

func unreadableAmong(ctx context.Context, tx pgx.Tx, rows []row) (refused []refusal, err error) {
	for _, candidate := range rows {
		if !candidate.taken {
			continue
		}
		err := pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
			_, err := savepoint.Exec(ctx, `SELECT length(convert_to(o::text, 'UTF8')) FROM hookgov_outbox o WHERE id = $1`, candidate.id)
			return err
		})
		switch {
		case isUnreadable(err):
			refused = append(refused, refusal{candidate, "has bytes that are no text in its database's encoding: " + webhook.Printable(err.Error())})
		case err != nil:
			return nil, err
		}
	}
	return refused, nil
}
