package embedded

import (
	"context"
	"log/slog"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	temporalsql "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"

	"github.com/hookgov/hookgov/internal/embedded/batched"
	"github.com/hookgov/hookgov/internal/periodic"
	"github.com/hookgov/hookgov/internal/sqlitefile"
)

// keepShrinking gives back, now and then hourly, the space of workflows that are past their retention.
func keepShrinking(ctx context.Context, logger *slog.Logger, files ...config.SQL) {
	periodic.Run(ctx, time.Hour, func() {
		for _, file := range files {
			if err := shrink(ctx, file); err != nil && ctx.Err() == nil {
				logger.Warn("could not shrink a file of the embedded Temporal, and will try again in an hour", "error", err)
			}
		}
	})
}

// shrink writes through the server's own connection, which the stock plugin shares
// by name. Another writer would fail the server's transactions that begin with a read.
func shrink(ctx context.Context, file config.SQL) error {
	db, err := batched.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	file.PluginName = sqlite.PluginName
	servers, err := temporalsql.NewSQLAdminDB(sqlplugin.DbKindMain, &file, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer func() { _ = servers.Close() }()
	return sqlitefile.Shrink(ctx, db.DB, func(statement string) error { return servers.Exec(statement) })
}
