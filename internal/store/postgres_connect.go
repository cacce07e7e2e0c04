package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"maps"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/hookgov/hookgov/internal/webhook"
)

// sessionSettings hold unless the URL has its own.
var sessionSettings = map[string]string{
	// A frozen process must not keep an endpoint's row locked.
	"idle_in_transaction_session_timeout": "5s",
	// Nor must one that is cut off in the middle of a batch, where its transaction does not count as idle.
	"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "1", "tcp_keepalives_count": "5",
	// An outage turns an empty queue into a huge one before the statistics can
	// follow, so keep the planner to walking the indexes in their order.
	"enable_seqscan": "off", "enable_bitmapscan": "off", "enable_sort": "off", "enable_hashjoin": "off", "enable_mergejoin": "off",
	// A table that it believes to be small must not be copied whole, and compared with each row of a join.
	"enable_material": "off",
	// Those inflate the cost of a plan that cannot comply, which would have it compiled.
	"jit": "off",
}

var errReadOnly = errors.New("it takes no writes, as a standby does not; give the primary's address")

// postgresLink is how to connect: directly, or through a pooler such as PgBouncer.
type postgresLink struct {
	config *pgx.ConnConfig
	// localSettings is empty unless there is a pooler. A session may then last only one
	// transaction, so each sets these for itself, and no statement is kept prepared.
	localSettings string
	// era grows when a connection proves read-only, which retires all that are open.
	era atomic.Int64
}

// poolerSetting, in the URL, says that it leads to one.
const poolerSetting = "pooler"

func newPostgresLink(url webhook.Secret) (*postgresLink, error) {
	config, err := pgx.ParseConfig(url.Reveal())
	if err != nil {
		// The parser's message may quote the password.
		return nil, errors.New("--database-url cannot be read; " +
			"write it as postgres://user:password@host:5432/database, with special characters percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 5 * time.Second
	}
	config.ValidateConnect = requireWritable
	settings := maps.Clone(sessionSettings)
	for name := range settings {
		if own, given := config.RuntimeParams[name]; given {
			settings[name] = own
			delete(config.RuntimeParams, name)
		}
	}
	pooled, err := strconv.ParseBool(cmp.Or(config.RuntimeParams[poolerSetting], "false"))
	if err != nil {
		return nil, errors.New("--database-url has a value for pooler that is not a switch; write pooler=true, or leave it out")
	}
	delete(config.RuntimeParams, poolerSetting)
	if !pooled {
		maps.Copy(config.RuntimeParams, settings)
		return &postgresLink{config: config}, nil
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	encoded, err := json.Marshal(settings)
	return &postgresLink{config: config, localSettings: string(encoded)}, err
}

// requireWritable also ends the session that it refuses, which a pooler would hand out again and again.
func requireWritable(ctx context.Context, conn *pgconn.PgConn) error {
	_, err := conn.Exec(ctx, `SELECT pg_terminate_backend(pg_backend_pid())
		WHERE current_setting('transaction_read_only') = 'on'`).ReadAll()
	if hasState(err, adminShutdown) {
		return errReadOnly
	}
	return err
}

func (l *postgresLink) openPool(connections int) *sql.DB {
	pool := stdlib.OpenDB(*l.config,
		stdlib.OptionAfterConnect(func(_ context.Context, conn *pgx.Conn) error {
			conn.PgConn().CustomData()["era"] = l.era.Load()
			return nil
		}),
		stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
			if conn.PgConn().CustomData()["era"] != l.era.Load() {
				return driver.ErrBadConn
			}
			return nil
		}))
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	return pool
}

// setLocally has a batch begin with the settings, which then last for its transaction.
func (l *postgresLink) setLocally(batch *pgx.Batch) {
	if l.localSettings != "" {
		batch.Queue(`SELECT set_config(key, value, TRUE) FROM json_each_text($1::text::json)`, l.localSettings)
	}
}
