//go:build integration && linux

package bench

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/hookgov/hookgov/signature"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// installation is a hookgov of its own, with a verifying receiver.
type installation struct {
	*rig.Service
	b        *testing.B
	receiver *receiver
	got      figures
	// The rest is set on PostgreSQL. sharedArgs have another process join it.
	postgres    *pgtest.Server
	databaseURL string
	temporal    *rig.Process
	sharedArgs  []string
}

// install starts one with the endpoints that policy returns for the receiver's URL.
func install(b *testing.B, onPostgres bool, policy func(url string) string, got figures, env ...string) *installation {
	in := &installation{b: b, got: got, receiver: newReceiver(b)}
	options := rig.Options{Policy: policy(in.receiver.URL), UI: !onPostgres, Embedded: true, Env: append(env, "HOOKGOV_PROFILE_PORT="+*profilePort)}
	if onPostgres {
		in.postgres = pgtest.Start(b)
		in.databaseURL = in.postgres.URL(b)
		port := strconv.Itoa(rig.FreePort(b))
		in.temporal = rig.Spawn(b, b.TempDir(), nil, rig.Build(b, "./internal/embedded/temporalpg"), "--database-url", in.databaseURL, "--port", port)
		rig.Await(b, "Temporal", func() bool { return strings.Contains(in.temporal.Output(), "ready") })
		in.sharedArgs = []string{
			"--database-url", in.databaseURL, "--temporal-address", "127.0.0.1:" + port,
			"--encryption-key", strings.Repeat("shared-key", 4),
		}
		options.Args = in.sharedArgs
	}
	rig.Binary(b) // built before the clock starts
	in.Service = rig.Prepare(b, options)
	in.start()
	return in
}

func (in *installation) start() {
	began := time.Now()
	in.Start()
	in.got[startTime] = max(in.got[startTime], time.Since(began).Seconds())
}

func (in *installation) stop() {
	in.got[peakMemory] = max(in.got[peakMemory], in.megabytes("VmHWM"))
	require.Zero(in.b, in.Stop())
}

func endpointLine(name, url, events string, settings ...string) string {
	return fmt.Sprintf("  - {name: %s, url: %q, secret: %s, events: [%s], %s}\n", name, url, rig.Secret, events, strings.Join(settings, ", "))
}

// cpuTime is what hookgov's process has used.
func (in *installation) cpuTime() time.Duration { return processCPU(in.b, in.PID()) }

func processCPU(b *testing.B, pid int) time.Duration {
	used, err := cpuOf(pid)
	require.NoError(b, err)
	return used
}

// cpuOf is a process's, with that of its children that have ended.
func cpuOf(pid int) (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	var user, system, childrensUser, childrensSystem time.Duration // in hundredths of a second
	_, err = fmt.Sscan(strings.Join(strings.Fields(string(stat))[13:17], " "), &user, &system, &childrensUser, &childrensSystem)
	return (user + system + childrensUser + childrensSystem) * 10 * time.Millisecond, err
}

// coreShare is the share of one core that hookgov uses over a time, in percent.
func (in *installation) coreShare(over time.Duration) float64 {
	before := in.cpuTime()
	time.Sleep(over)
	return 100 * float64(in.cpuTime()-before) / float64(over)
}

// settle waits until Temporal has done what it put off, so that no measurement pays for the one before.
func (in *installation) settle() {
	pid := in.PID()
	if in.temporal != nil {
		pid = in.temporal.PID()
	}
	rig.Await(in.b, "the server to go quiet", func() bool {
		before := processCPU(in.b, pid)
		time.Sleep(500 * time.Millisecond)
		return processCPU(in.b, pid)-before < 50*time.Millisecond
	})
}

// megabytes reads a field of the process's status, such as VmRSS.
func (in *installation) megabytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", in.PID()))
	require.NoError(in.b, err)
	_, rest, _ := strings.Cut(string(status), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	require.NoError(in.b, err)
	return kibibytes * 1024 / 1e6
}

// openDatabase opens hookgov's store or, where it is embedded, another file of the data folder.
func (in *installation) openDatabase(file string) *sql.DB {
	driver, source := "sqlite", filepath.Join(in.Dir, "hookgov-data", file)+"?_pragma=busy_timeout(10000)"
	if in.databaseURL != "" {
		driver, source = "pgx", in.databaseURL
	}
	db, err := sql.Open(driver, source)
	require.NoError(in.b, err)
	in.b.Cleanup(func() { _ = db.Close() })
	return db
}

// bytesOnDisk returns the size of hookgov's store and of Temporal's, without their write-ahead logs.
func (in *installation) bytesOnDisk() (store, temporal float64) {
	size := func(file, query string) (bytes float64) {
		require.NoError(in.b, in.openDatabase(file).QueryRowContext(context.Background(), query).Scan(&bytes))
		return bytes
	}
	if in.databaseURL != "" {
		const sizes = `SELECT sum(pg_database_size(datname))::float8 FROM pg_database WHERE datname `
		return size("", sizes+`= current_database()`), size("", sizes+`<> current_database()`)
	}
	const pages = `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`
	return size("hookgov.db", pages), size("temporal.db", pages) + size("temporal-visibility.db", pages)
}

// receiver counts the requests whose signature holds. At /hang it never answers, at /timed
// it notes when each arrived, and at /flaky it fails one first attempt in ten.
type receiver struct {
	*httptest.Server
	verified atomic.Int64
	hanging  atomic.Int64
	arrivals sync.Map
	firsts   atomic.Int64
}

func newReceiver(b *testing.B) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(signature.Middleware(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/hang":
			r.hanging.Add(1)
			_, _ = io.Copy(io.Discard, request.Body)
			<-request.Context().Done()
		case "/timed":
			r.arrivals.Store(request.Header.Get(signature.DeliveryIDHeader), time.Now())
		case "/flaky":
			if _, again := r.arrivals.Swap(request.Header.Get(signature.DeliveryIDHeader), time.Now()); !again && r.firsts.Add(1)%10 == 0 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			fallthrough
		default:
			r.verified.Add(1)
		}
	}), rig.Secret))
	b.Cleanup(func() {
		r.CloseClientConnections()
		r.Close()
	})
	return r
}

// await returns when the count of verified requests reaches a total.
func (r *receiver) await(b *testing.B, total int64) {
	for giveUpAt := time.Now().Add(10 * time.Minute); r.verified.Load() < total; time.Sleep(5 * time.Millisecond) {
		require.False(b, time.Now().After(giveUpAt), "only %d of %d arrived", r.verified.Load(), total)
	}
}
