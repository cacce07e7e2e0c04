#!/bin/sh
# Waits for Temporal, and creates the namespace unless it exists. Histories are
# kept for as long as hookgov keeps its log by default.
set -eu

for _ in $(seq 60); do
	if temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 ||
		temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 720h; then
		exit 0
	fi
	sleep 2
done
echo "could not create the namespace $TEMPORAL_NAMESPACE; see: docker compose logs temporal" >&2
exit 1
