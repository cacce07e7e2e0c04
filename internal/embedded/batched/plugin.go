// Package batched is a SQL plugin that wraps Temporal's SQLite plugin and stores the very same rows, with many writes
// to a commit. It gives up no durability: a write returns only once its commit is on disk.
package batched

import (
	"errors"
	"net/url"

	"github.com/iancoleman/strcase"
	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
	"go.temporal.io/server/common/resolver"
)

// PluginName selects this plugin. The rest of its configuration is the SQLite plugin's.
const PluginName = "sqlite-batched"

func init() {
	converter, err := sql.GetPluginVisibilityQueryConverter(sqlite.PluginName)
	if err != nil {
		panic(err) // importing the sqlite package registers it
	}
	sql.RegisterPlugin(PluginName, plugin{converter})
}

// stockDB is all that the server expects of a plugin's database.
type stockDB interface {
	sqlplugin.DB
	sqlplugin.AdminDB
}

type plugin struct {
	converter sqlplugin.VisibilityQueryConverter
}

func (p plugin) GetVisibilityQueryConverter() sqlplugin.VisibilityQueryConverter { return p.converter }

func (plugin) CreateDB(
	kind sqlplugin.DbKind, cfg *config.SQL, r resolver.ServiceResolver, logger log.Logger, handler metrics.Handler,
) (sqlplugin.GenericDB, error) {
	stockConfig := *cfg
	stockConfig.PluginName = sqlite.PluginName
	db, err := sql.NewSQLDB(kind, &stockConfig, r, logger, handler)
	if err != nil {
		return nil, err
	}
	stock := db.(stockDB)
	conn, err := Open(*cfg)
	if err != nil {
		return nil, errors.Join(err, stock.Close())
	}
	conn.MapperFunc(strcase.ToSnake)
	if kind == sqlplugin.DbKindVisibility {
		return &visibilityDB{stockDB: stock, writer: newWriter(conn)}, nil
	}
	conn.SetMaxOpenConns(1)
	return &mainDB{stockDB: stock, reader: newPrepared(conn)}, nil
}

// Open connects to the same file, with the same pragmas, as the SQLite plugin does for cfg.
func Open(cfg config.SQL) (*sqlx.DB, error) {
	query := url.Values{"_time_format": {"sqlite"}}
	for name, value := range cfg.ConnectAttributes {
		query.Add("_pragma", name+"="+value)
	}
	return sqlx.Open("sqlite", "file:"+cfg.DatabaseName+"?"+query.Encode())
}
