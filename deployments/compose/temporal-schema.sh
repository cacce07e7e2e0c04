#!/bin/sh
# Installs or upgrades Temporal's schemas. It runs at every start, and is safe to repeat.
set -eu

migrate() {
	temporal-sql-tool --database "$1" setup-schema --version 0.0
	temporal-sql-tool --database "$1" update-schema --schema-name "postgresql/v12/$2"
}

migrate temporal temporal
migrate temporal_visibility visibility
