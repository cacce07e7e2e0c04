package main

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/iancoleman/strcase"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/schema"
	pgschema "go.temporal.io/server/schema/postgresql/v12"
)

type database struct {
	name       string
	schemaPath string // within the server's embedded schemas
	version    string
	maxConns   int // for each service; together they leave most of PostgreSQL's default 100 to hookgov
}

var (
	mainDatabase       = database{"temporal", "postgresql/v12/temporal/schema.sql", pgschema.Version, 8}
	visibilityDatabase = database{"temporal_visibility", "postgresql/v12/visibility/schema.sql", pgschema.VisibilityVersion, 2}
)

// prepare creates the database beside the one in databaseURL, and installs its schema, unless that is done.
func (d database) prepare(ctx context.Context, databaseURL string) (config.SQL, error) {
	admin, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return config.SQL{}, fmt.Errorf("--database-url: %w", err)
	}
	own := admin.Copy()
	own.Database = d.name

	err = execUnless(ctx, admin, `SELECT FROM pg_database WHERE datname = '`+d.name+`'`, `CREATE DATABASE `+d.name)
	if err != nil {
		return config.SQL{}, fmt.Errorf("create database %s: %w", d.name, err)
	}
	if err := d.install(ctx, own); err != nil {
		return config.SQL{}, fmt.Errorf("install the schema of %s: %w", d.name, err)
	}
	return config.SQL{
		PluginName:   postgresql.PluginNamePGX,
		DatabaseName: d.name,
		Connect: func(*config.SQL) (*sqlx.DB, error) {
			db := sqlx.NewDb(stdlib.OpenDB(*own), "pgx")
			db.MapperFunc(strcase.ToSnake)
			db.SetMaxOpenConns(d.maxConns)
			db.SetMaxIdleConns(d.maxConns)
			return db, nil
		},
	}, nil
}

// install sends one script, which PostgreSQL runs as one transaction, so a kill leaves no half of a schema.
func (d database) install(ctx context.Context, own *pgx.ConnConfig) error {
	script, err := fs.ReadFile(schema.Assets(), d.schemaPath)
	if err != nil {
		return err
	}
	return execUnless(ctx, own, `SELECT FROM pg_tables WHERE tablename = 'schema_version'`, fmt.Sprintf(`%s;
		CREATE TABLE schema_version AS SELECT 0 AS version_partition, '%s' AS db_name, '%s' AS curr_version`,
		script, d.name, d.version))
}

// execUnless runs the statements if the query finds no row.
func execUnless(ctx context.Context, cfg *pgx.ConnConfig, query, statements string) error {
	conn, err := pgx.ConnectConfig(ctx, cfg)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()

	var found bool
	if err := conn.QueryRow(ctx, `SELECT EXISTS (`+query+`)`).Scan(&found); err != nil || found {
		return err
	}
	_, err = conn.Exec(ctx, statements)
	return err
}
