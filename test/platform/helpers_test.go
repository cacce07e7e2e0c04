package platform

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/test/rig"
)

const (
	quickRetries = "retry: {schedule: [100ms]}\n"
	noEndpoints  = "endpoints: []\n" + quickRetries
	// delicatePayload changes if anything on the way decodes and encodes it.
	delicatePayload = `{"z":1,"a":2,"id":9007199254740993,"x":1.0,"s":"<é&>\u00e9"}`
)

// scenario is a test that shares its service with others.
type scenario func(t *testing.T, s *rig.Service)

func share(t *testing.T, s *rig.Service, scenarios map[string]scenario) {
	for name, run := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, s)
		})
	}
}

// shell runs hookgov's commands in a folder of its own.
type shell struct {
	t     *testing.T
	dir   string
	env   []string
	stdin string
}

func newShell(t *testing.T, s *rig.Service) shell {
	return shell{t: t, dir: t.TempDir(), env: []string{"HOOKGOV_SERVER=" + s.Address}}
}

func (sh shell) with(variables ...string) shell {
	sh.env = slices.Concat(sh.env, variables)
	return sh
}

func (sh shell) piping(stdin string) shell {
	sh.stdin = stdin
	return sh
}

func (sh shell) try(args ...string) rig.Result {
	return rig.Run(sh.t, sh.dir, sh.env, sh.stdin, rig.Binary(sh.t), args...)
}

// run returns the standard output of a command that must succeed.
func (sh shell) run(args ...string) string {
	sh.t.Helper()
	result := sh.try(args...)
	require.Zero(sh.t, result.Code, "hookgov %v: %s%s", args, result.Stdout, result.Stderr)
	return strings.TrimSpace(result.Stdout)
}

func (sh shell) refused(why string, args ...string) {
	sh.t.Helper()
	result := sh.try(args...)
	assert.NotZero(sh.t, result.Code, "hookgov %v", args)
	assert.Contains(sh.t, result.Stdout+result.Stderr, why)
}

func (sh shell) spawn(args ...string) *rig.Process {
	return rig.Spawn(sh.t, sh.dir, sh.env, rig.Binary(sh.t), args...)
}

func (sh shell) decode(reply proto.Message, args ...string) {
	sh.t.Helper()
	require.NoError(sh.t, protojson.Unmarshal([]byte(sh.run(append(args, "--json")...)), reply))
}

func (sh shell) write(name, content string) string {
	path := filepath.Join(sh.dir, name)
	require.NoError(sh.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// endpoint registers a new receiver, for the events that begin with its name and a dot.
func (sh shell) endpoint(name string, flags ...string) *rig.Receiver {
	sh.t.Helper()
	receiver := rig.NewReceiver(sh.t)
	sh.run(append([]string{"endpoint", "create", name, "--url", receiver.URL, "--secret", rig.Secret, "--events", name + ".*"}, flags...)...)
	return receiver
}

// send returns the ID of an event's one delivery.
func (sh shell) send(args ...string) string {
	sh.t.Helper()
	var reply v1.SendResponse
	sh.decode(&reply, append([]string{"send"}, args...)...)
	require.Len(sh.t, reply.GetDeliveries(), 1)
	return reply.GetDeliveries()[0].GetId()
}

func (sh shell) list(flags ...string) (ids []string, nextPage string) {
	sh.t.Helper()
	var reply v1.ListDeliveriesResponse
	sh.decode(&reply, append([]string{"delivery", "list"}, flags...)...)
	for _, delivery := range reply.GetDeliveries() {
		ids = append(ids, delivery.GetId())
	}
	return ids, reply.GetNextPageToken()
}

func awaitRequests(t *testing.T, receiver *rig.Receiver, count int) []rig.Request {
	t.Helper()
	rig.Await(t, "the receiver's requests", func() bool { return len(receiver.Requests()) >= count })
	return receiver.Requests()
}

func assertData(t *testing.T, request rig.Request, payload string) {
	t.Helper()
	_, data, _ := strings.Cut(string(request.Body), `"data":`)
	assert.Equal(t, payload+"}", data)
	assert.True(t, request.Verified)
}
