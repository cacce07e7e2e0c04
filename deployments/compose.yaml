# The whole stack on one machine. In this folder:
#   cp .env.example .env    # and fill it in
#   docker compose up --build --detach
# Ports are published on loopback only, since Prometheus and the Temporal UI ask
# for no login, and the UI can act on incidents. nginx/hookgov.conf opens hookgov's two to the network.
name: hookgov

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-temporal-job: &temporal-job
  <<: *confined
  image: temporalio/admin-tools:1.32.1
  restart: "no"
  volumes: ["./compose:/compose:ro"]

services:
  hookgov:
    <<: *confined
    build:
      context: ..
      dockerfile: deployments/Dockerfile
      args: {VERSION: "${VERSION:-dev}"}
    command: [serve]
    env_file: .env
    environment:
      HOOKGOV_CONFIG: /etc/hookgov/hookgov.yaml
      HOOKGOV_LISTEN: 0.0.0.0:7400
      HOOKGOV_METRICS_LISTEN: 0.0.0.0:7401
      HOOKGOV_PORTAL_LISTEN: 0.0.0.0:7500
      HOOKGOV_LOG_FORMAT: json
      HOOKGOV_DATABASE_URL: postgres://hookgov:${DB_PASSWORD_HOOKGOV:?set it in .env}@postgres:5432/hookgov?sslmode=disable
      HOOKGOV_TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: hookgov
      HOOKGOV_ENCRYPTION_KEY: ${HOOKGOV_ENCRYPTION_KEY:?set it in .env}
      HOOKGOV_OPERATOR_TOKEN: ${HOOKGOV_OPERATOR_TOKEN:?set it in .env}
      HOOKGOV_PUBLIC_URL: ${HOOKGOV_PUBLIC_URL:-http://localhost:7400}
      HOOKGOV_PORTAL_URL: ${HOOKGOV_PORTAL_URL:-http://localhost:7500}
      HOOKGOV_TEMPORAL_UI_URL: ${HOOKGOV_TEMPORAL_UI_URL:-http://localhost:8233}
      # One name that reaches Grafana both from here, by its alias, and from a browser.
      HOOKGOV_GRAFANA_URL: ${HOOKGOV_GRAFANA_URL:-http://grafana.localhost:3000}
      # For the health check, and for: docker compose exec hookgov hookgov …
      HOOKGOV_TOKEN: ${HOOKGOV_OPERATOR_TOKEN}
      # These are in .env, but are not hookgov's to know.
      POSTGRES_PASSWORD: ""
      DB_PASSWORD_TEMPORAL: ""
      GRAFANA_ADMIN_PASSWORD: ""
    volumes: ["./hookgov.yaml:/etc/hookgov/hookgov.yaml:ro"]
    ports: ["127.0.0.1:7400:7400", "127.0.0.1:7500:7500"]
    read_only: true
    stop_grace_period: 45s # longer than --drain-timeout
    healthcheck:
      test: [CMD, /usr/local/bin/hookgov, doctor]
      interval: 1m
      start_period: 2m
    depends_on:
      postgres: {condition: service_healthy}
      temporal-namespace: {condition: service_completed_successfully}

  postgres:
    image: postgres:17.7
    restart: unless-stopped
    command: [postgres, -c, max_connections=300] # each of Temporal's four services has its own pools
    shm_size: 256m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      DB_PASSWORD_HOOKGOV: ${DB_PASSWORD_HOOKGOV}
      DB_PASSWORD_TEMPORAL: ${DB_PASSWORD_TEMPORAL:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./compose/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, which the server does not offer until the databases are made.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      start_period: 1m

  temporal-schema:
    <<: *temporal-job
    command: [sh, /compose/temporal-schema.sh]
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: 5432
      SQL_USER: temporal
      SQL_PASSWORD: ${DB_PASSWORD_TEMPORAL}
    depends_on:
      postgres: {condition: service_healthy}

  temporal:
    <<: *confined
    image: temporalio/server:1.32.1
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${DB_PASSWORD_TEMPORAL}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /compose/temporal.yaml
    volumes: ["./compose:/compose:ro"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  temporal-namespace:
    <<: *temporal-job
    command: [sh, /compose/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: hookgov
    depends_on: [temporal]

  temporal-ui:
    <<: *confined
    image: temporalio/ui:2.55.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: hookgov
      TEMPORAL_CSRF_COOKIE_INSECURE: "true" # it is served over plain HTTP
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
    ports: ["127.0.0.1:8233:8080"]
    depends_on: [temporal]

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
    volumes:
      - prometheus:/prometheus
      - ./prometheus:/etc/prometheus:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.3.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_ADMIN_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/webhook-health.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      PROMETHEUS_URL: http://prometheus:9090
    volumes:
      - grafana:/var/lib/grafana
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
    networks:
      default:
        aliases: [grafana.localhost]
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
  prometheus:
  grafana:
