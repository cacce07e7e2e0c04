// Package service puts the parts together into `hookgov serve`.
package service

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"net/url"
	"time"

	"github.com/hookgov/hookgov/internal/signon"
	"github.com/hookgov/hookgov/internal/webhook"
	"github.com/hookgov/hookgov/internal/weburl"
)

type role string

const (
	apiRole    role = "api"
	workerRole role = "worker"
)

const (
	minKeyLength   = 32
	maxKeyLength   = 1024
	minTokenLength = 16
)

// Serve is the command, with all that belongs to the process and not to the policy.
type Serve struct {
	Version string `kong:"-"`

	Config           string           `env:"HOOKGOV_CONFIG" placeholder:"FILE" predictor:"file" help:"The policy file. It is applied if it differs from the last file applied."`
	DataDir          string           `env:"HOOKGOV_DATA_DIR" default:"hookgov-data" placeholder:"DIR" predictor:"dir" help:"Where all that is embedded is stored (default: hookgov-data)."`
	Listen           string           `env:"HOOKGOV_LISTEN" default:"127.0.0.1:7400" help:"The address for gRPC, REST, /metrics and the web app. Beyond loopback, it needs tokens."`
	TemporalPort     int              `env:"HOOKGOV_TEMPORAL_PORT" default:"7233" help:"The embedded Temporal server's port."`
	UIPort           int              `name:"ui-port" env:"HOOKGOV_UI_PORT" default:"8233" help:"A loopback port that leads to the embedded Temporal web UI, which is at /temporal; 0 for no UI."`
	HistoryRetention time.Duration    `env:"HOOKGOV_HISTORY_RETENTION" placeholder:"DURATION" help:"How long the embedded Temporal keeps ended workflows, from 1d. Without it, that stays as it was: 3d in a new data folder."`
	NoBatching       bool             `env:"HOOKGOV_NO_BATCHING" help:"Give each of the embedded Temporal server's writes its own commit, as its stock SQLite plugin does. It is slower."`
	AllowOwnNetwork  []netip.Prefix   `env:"HOOKGOV_ALLOW_OWN_NETWORK" placeholder:"CIDR" help:"A private, loopback or link-local range that receivers may be in; a tenant's also needs --own-url. Repeatable."`
	AllowNetwork     []netip.Prefix   `env:"HOOKGOV_ALLOW_NETWORK" placeholder:"CIDR" help:"Such a range that tenants may aim their endpoints at too. Repeatable."`
	EgressProxy      webhook.Secret   `env:"HOOKGOV_EGRESS_PROXY" placeholder:"URL" help:"Send deliveries through this HTTP proxy."`
	OutboxURL        []webhook.Secret `env:"HOOKGOV_OUTBOX_URL" sep:"none" placeholder:"URL" help:"Relay this PostgreSQL's hookgov_outbox. Repeat it, or use commas."`
	PublicURL        string           `env:"HOOKGOV_PUBLIC_URL" placeholder:"URL" help:"Where people reach this service, for links in alerts. Beyond loopback, it needs tokens."`
	InstallationName string           `env:"HOOKGOV_INSTALLATION_NAME" placeholder:"NAME" help:"What alerts call this installation. By default, its public URL's host."`
	LogFormat        string           `env:"HOOKGOV_LOG_FORMAT" enum:"text,json" default:"text" help:"text or json."`
	LogLevel         slog.Level       `env:"HOOKGOV_LOG_LEVEL" default:"info" help:"debug, info, warn or error."`
	DrainTimeout     time.Duration    `env:"HOOKGOV_DRAIN_TIMEOUT" default:"35s" help:"How long SIGTERM waits for the requests in flight."`

	OperatorToken webhook.Secret `group:"Access" env:"HOOKGOV_OPERATOR_TOKEN" placeholder:"TOKEN" help:"An operator's token that needs no creating, of at least 16 characters."`
	EncryptionKey webhook.Secret `group:"Access" env:"HOOKGOV_ENCRYPTION_KEY" placeholder:"KEY" help:"Seals the secrets in the store: at least 32 random characters. Without it, one is made in the data folder."`
	TLSCert       string         `group:"Access" name:"tls-cert" env:"HOOKGOV_TLS_CERT" placeholder:"FILE" predictor:"file" help:"Serve TLS with this certificate chain."`
	TLSKey        string         `group:"Access" name:"tls-key" env:"HOOKGOV_TLS_KEY" placeholder:"FILE" predictor:"file" help:"The certificate's key."`
	PortalListen  string         `group:"Access" env:"HOOKGOV_PORTAL_LISTEN" placeholder:"ADDRESS" help:"A second address with only the customers' pages, which may face the internet."`
	PortalURL     string         `group:"Access" env:"HOOKGOV_PORTAL_URL" placeholder:"URL" help:"Where customers reach their pages, for portal links."`
	MetricsListen string         `group:"Access" env:"HOOKGOV_METRICS_LISTEN" placeholder:"ADDRESS" help:"A second address with only /metrics, /healthz and /readyz, and no token."`
	TrustedProxy  []netip.Prefix `group:"Access" env:"HOOKGOV_TRUSTED_PROXY" default:"127.0.0.0/8,::1/128" placeholder:"CIDR" help:"Believe the X-Forwarded-For of proxies in this range. Repeatable; loopback if left out."`
	ProfilePort   int            `group:"Access" env:"HOOKGOV_PROFILE_PORT" placeholder:"PORT" help:"Serve Go's /debug/pprof on this loopback port."`

	SignOn signon.Flags `embed:"" group:"Single sign-on"`

	Role            role           `group:"Scale-out" env:"HOOKGOV_ROLE" enum:"all,api,worker" default:"all" help:"all, api or worker."`
	DatabaseURL     webhook.Secret `group:"Scale-out" env:"HOOKGOV_DATABASE_URL" placeholder:"URL" help:"Keep the store in PostgreSQL."`
	TemporalAddress string         `group:"Scale-out" env:"HOOKGOV_TEMPORAL_ADDRESS" placeholder:"HOST:PORT" help:"Use this Temporal cluster, configured by the TEMPORAL_* variables."`
	TemporalUIURL   string         `group:"Scale-out" name:"temporal-ui-url" env:"HOOKGOV_TEMPORAL_UI_URL" placeholder:"URL" help:"Where people reach the Temporal web UI, for links."`

	Vendors      vendors        `embed:"" group:"Integrations"`
	OutageAfter  time.Duration  `group:"Integrations" env:"HOOKGOV_OUTAGE_AFTER" default:"60s" help:"How long the store or Temporal may be out of reach before hookgov pages about itself."`
	HeartbeatURL webhook.Secret `group:"Integrations" env:"HOOKGOV_HEARTBEAT_URL" placeholder:"URL" help:"Fetched every 30s while all is well, so that a monitor notices a dead process."`
}

// Help is the command's detailed help.
func (*Serve) Help() string {
	return `With neither --database-url nor --temporal-address, it embeds SQLite, a Temporal server and the Temporal web UI.

Examples:

    hookgov serve --config hookgov.yaml --allow-own-network 127.0.0.0/8
    hookgov serve --role worker --database-url postgres://db/hookgov --temporal-address temporal:7233`
}

// check refuses flags that cannot work, before anything is opened, and trims the base URLs.
func (s *Serve) check() error {
	switch {
	case (s.Role == apiRole || s.Role == workerRole) && (s.DatabaseURL == "" || s.TemporalAddress == ""):
		return fmt.Errorf("--role %s shares its work with other processes, so it needs both --database-url and --temporal-address", s.Role)
	case s.EncryptionKey != "" && len(s.EncryptionKey) < minKeyLength:
		return fmt.Errorf("--encryption-key is too short; give at least %d random characters, as from: openssl rand -base64 32", minKeyLength)
	case s.OperatorToken != "" && len(s.OperatorToken) < minTokenLength:
		return fmt.Errorf("--operator-token is too short; give at least %d random characters, as from: openssl rand -hex 16", minTokenLength)
	case s.HistoryRetention != 0 && s.TemporalAddress != "":
		return errors.New("--history-retention is for the embedded Temporal; for a cluster, run: temporal operator namespace update --retention 3d")
	case s.HistoryRetention != 0 && s.HistoryRetention < webhook.Day:
		return errors.New("--history-retention is under 1d, the least that Temporal keeps; give 1d or more")
	case s.OutageAfter < time.Second:
		return errors.New("--outage-after is under 1s, which would page for every hiccup; give 1s or more")
	case s.HeartbeatURL != "" && weburl.ParseHTTP(s.HeartbeatURL.Reveal()) == nil:
		return errors.New("--heartbeat-url is not a URL; write it as https://host/path")
	case (s.TLSCert == "") != (s.TLSKey == ""):
		return errors.New("--tls-cert and --tls-key go together; give both")
	}
	_, err := s.proxy()
	err = errors.Join(err, s.SignOn.Check(), webhook.CheckOptionalLine("--installation-name", s.InstallationName, webhook.MaxEndpointNameBytes))
	for _, vendor := range s.Vendors.all() {
		err = errors.Join(err, vendor.Check())
	}
	return errors.Join(err, weburl.CheckBase("public-url", &s.PublicURL), weburl.CheckBase("portal-url", &s.PortalURL), weburl.CheckBase("temporal-ui-url", &s.TemporalUIURL))
}

func (s *Serve) proxy() (*url.URL, error) {
	proxy := weburl.ParseHTTP(s.EgressProxy.Reveal())
	if proxy == nil && s.EgressProxy != "" {
		return nil, errors.New("--egress-proxy is not a proxy's URL; write it as http://[user:password@]host:port")
	}
	return proxy, nil
}
