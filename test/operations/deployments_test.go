//go:build integration

package operations

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/fake/grafanafake"
	"github.com/hookgov/hookgov/test/pgtest"
	"github.com/hookgov/hookgov/test/rig"
)

// operatorToken is long enough to stand for every other secret too.
const operatorToken = "a-secret-for-tests-of-over-32-characters"

var deployments = filepath.Join(rig.Root(), "deployments")

// authorize makes the service's gRPC clients present operatorToken.
func authorize(t *testing.T, s *rig.Service) {
	conn, err := grpc.NewClient(s.Address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUnaryInterceptor(
		func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
			return invoke(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+operatorToken), method, request, reply, conn, options...)
		}))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	s.Deliveries, s.Incidents = v1.NewDeliveryServiceClient(conn), v1.NewIncidentServiceClient(conn)
}

// host stands for a container or a machine. Its root is a folder, which is also
// its home, its working folder and its temporary one.
type host struct {
	*rig.Process
	root, api, metrics string
	env                []string
}

// boot starts the binary with a deployment's own words, but for the addresses and
// paths, and for the pairs in substitutes. Receivers on loopback are allowed.
func boot(t *testing.T, args, env []string, policy string, substitutes ...string) *host {
	loopback := func() string { return fmt.Sprint("127.0.0.1:", rig.FreePort(t)) }
	h, etc := &host{root: t.TempDir(), api: loopback(), metrics: loopback()}, t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(etc, "hookgov.yaml"), []byte(policy), 0o600))
	local := strings.NewReplacer(append(substitutes,
		"0.0.0.0:7400", h.api, "0.0.0.0:7401", h.metrics, "/etc/hookgov", etc, "/var/lib/hookgov", filepath.Join(h.root, "state"))...)
	localize := func(words []string) []string {
		return strings.Split(local.Replace(strings.Join(words, "\n")), "\n")
	}
	h.env = append(localize(env), "HOME="+h.root, "TMPDIR="+h.root, "HOOKGOV_ALLOW_OWN_NETWORK=127.0.0.0/8", "HOOKGOV_SERVER="+h.api)
	h.Process = rig.Spawn(t, h.root, h.env, rig.Binary(t), localize(args)...)
	return h
}

func (h *host) mustDeliver(t *testing.T, receiver *rig.Receiver) {
	result := rig.Run(t, h.root, h.env, "", rig.Binary(t), "send", "invoice.paid", "{}", "--wait", "--token", operatorToken)
	require.Zero(t, result.Code, result.Stderr)
	assert.Len(t, receiver.Requests(), 1)
}

// stopHavingWritten checks that SIGTERM ends it well, and what it has left in its root.
func (h *host) stopHavingWritten(t *testing.T, want ...string) {
	entries, err := os.ReadDir(h.root)
	require.NoError(t, err)
	var written []string
	for _, entry := range entries {
		written = append(written, entry.Name())
	}
	assert.Equal(t, want, written)
	assert.Zero(t, h.Stop())
	assert.NotContains(t, h.Output(), operatorToken)
}

func pointAt(receiver *rig.Receiver, policy string) string {
	return regexp.MustCompile(`url: \S+`).ReplaceAllString(policy, "url: "+receiver.URL)
}

func imageEnv(t *testing.T) []string {
	return strings.Fields(string(regexp.MustCompile(`(?m)^ENV (.*)`).FindSubmatch(read(t, deployments, "Dockerfile"))[1]))
}

func TestTheComposeServiceRunsAsWritten(t *testing.T) {
	t.Parallel()
	dir, receiver := t.TempDir(), rig.NewReceiver(t)
	filled := regexp.MustCompile(`(?m)^(\w+)=$`).ReplaceAll(read(t, deployments, ".env.example"), []byte("$1="+operatorToken))
	require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), filled, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "compose.yaml"), read(t, deployments, "compose.yaml"), 0o600))
	var stack struct {
		Services map[string]struct {
			Command     []string
			Environment map[string]string
			Healthcheck struct{ Test []string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(mustRun(t, dir, "docker-compose", "config", "--format", "json")), &stack))
	service, env := stack.Services["hookgov"], imageEnv(t)
	for name, value := range service.Environment {
		env = append(env, name+"="+value)
	}
	h := boot(t, service.Command, env, pointAt(receiver, string(read(t, deployments, "hookgov.yaml"))),
		service.Environment["HOOKGOV_DATABASE_URL"], pgtest.Start(t).URL(t),
		"temporal:7233", startCluster(t, "--namespace", "hookgov").address,
		"http://grafana.localhost:3000", grafanafake.New(t).URL)
	awaitReadyz(t, "http://"+h.metrics, http.StatusOK)
	h.mustDeliver(t, receiver)
	healthcheck := rig.Run(t, h.root, h.env, "", rig.Binary(t), service.Healthcheck.Test[2:]...)
	assert.Zero(t, healthcheck.Code, healthcheck.Stdout+healthcheck.Stderr)
	h.stopHavingWritten(t)
}

type manifestObject struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Args    []string
					Env     []struct{ Name, Value string }
					EnvFrom []struct {
						ConfigMap struct{ Name string } `yaml:"configMapRef"`
						Secret    struct{ Name string } `yaml:"secretRef"`
					} `yaml:"envFrom"`
				}
			}
		}
	}
}

func TestTheKubernetesPodsRunAsWritten(t *testing.T) {
	t.Parallel()
	receiver, temporal := rig.NewReceiver(t), startCluster(t, "--namespace", "hookgov")
	// By the name of their Secret or ConfigMap. The Secrets are as kustomization.yaml describes them.
	variables := map[string][]string{
		"hookgov":           {"HOOKGOV_DATABASE_URL=" + pgtest.Start(t).URL(t), "HOOKGOV_ENCRYPTION_KEY=" + encryptionKey, "HOOKGOV_OPERATOR_TOKEN=" + operatorToken},
		"hookgov-endpoints": {"BILLING_SECRET=" + rig.Secret},
	}
	var policy string
	var workloads []manifestObject
	for document := range strings.SplitSeq(mustRun(t, deployments, "kustomize", "build", "kubernetes"), "\n---\n") {
		var object manifestObject
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		policy += object.Data["hookgov.yaml"]
		for name, value := range object.Data {
			variables[object.Metadata.Name] = append(variables[object.Metadata.Name], name+"="+value)
		}
		if object.Kind == "Deployment" {
			workloads = append(workloads, object)
		}
	}
	pods := map[string]*host{}
	for _, workload := range workloads {
		container, env := workload.Spec.Template.Spec.Containers[0], imageEnv(t)
		for _, source := range container.EnvFrom {
			env = append(env, variables[source.ConfigMap.Name+source.Secret.Name]...)
		}
		for _, variable := range container.Env {
			if variable.Value != "" { // the others are a Secret's, from above
				env = append(env, variable.Name+"="+variable.Value)
			}
		}
		pods[workload.Metadata.Name] = boot(t, container.Args, env, pointAt(receiver, policy), "temporal-frontend.temporal.svc:7233", temporal.address)
	}
	require.Len(t, pods, 2)
	for _, pod := range pods {
		awaitReadyz(t, "http://"+pod.metrics, http.StatusOK)
	}
	pods["hookgov-api"].mustDeliver(t, receiver)
	assert.True(t, receiver.Requests()[0].Verified, "the worker has the secret from the store")
	for _, pod := range pods {
		pod.stopHavingWritten(t)
	}
}

func TestTheSystemdUnitRunsAsWritten(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	command := regexp.MustCompile(`(?m)^ExecStart=\S+ (.*)`).FindSubmatch(read(t, deployments, "systemd", "hookgov.service"))[1]
	environmentFile := []string{
		"HOOKGOV_SECRET=" + rig.Secret, "HOOKGOV_OPERATOR_TOKEN=" + operatorToken,
		"HOOKGOV_LISTEN=0.0.0.0:7400", "HOOKGOV_TEMPORAL_PORT=0", fmt.Sprint("HOOKGOV_UI_PORT=", rig.FreePort(t)),
	}
	h := boot(t, strings.Fields(string(command)), environmentFile, pointAt(receiver, string(read(t, deployments, "hookgov.yaml"))))
	awaitReadyz(t, "http://"+h.api, http.StatusOK)
	h.mustDeliver(t, receiver)
	h.stopHavingWritten(t, "state")
}
