//go:build integration

package store_test

import (
	"testing"

	"github.com/hookgov/hookgov/internal/pgtest"
	"github.com/hookgov/hookgov/internal/store"
	"github.com/hookgov/hookgov/internal/webhook"
)

func postgresBackend(server *pgtest.Server) backend {
	return backend{"postgres", 3, func(tb testing.TB) store.Options {
		return store.Options{DatabaseURL: webhook.Secret(server.URL(tb))}
	}}
}

func TestPostgreSQL(t *testing.T) { runSuite(t, postgresBackend(pgtest.Start(t))) }
