//go:build integration

package deployments

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// composeConfig resolves a copy of the stack, so that a developer's own .env is left alone.
func composeConfig(t *testing.T, env []byte) (dir string, resolved []byte, err error) {
	dir = t.TempDir()
	write(t, dir, "compose.yaml", read(t, "compose.yaml"))
	write(t, dir, ".env", env)
	resolved, err = run(t, dir, "docker-compose", "config", "--format", "json")
	return dir, resolved, err
}

func TestComposeRefusesEmptySecrets(t *testing.T) {
	_, _, err := composeConfig(t, read(t, ".env.example"))
	require.ErrorContains(t, err, "set it in .env")
}

func TestCompose(t *testing.T) {
	filled := regexp.MustCompile(`(?m)^(\w+)=$`).ReplaceAll(read(t, ".env.example"), []byte("$1=value-of-$1"))
	dir, resolved, err := composeConfig(t, filled)
	require.NoError(t, err)
	var stack struct {
		Services map[string]struct {
			Image       string
			Environment map[string]string
			Volumes     []struct{ Type, Source string }
			Ports       []struct {
				HostIP string `json:"host_ip"`
				Target int
			}
		}
	}
	require.NoError(t, json.Unmarshal(resolved, &stack))

	for name, service := range stack.Services {
		if name != "hookgov" {
			assert.Regexp(t, `:v?\d+\.\d+`, service.Image, "%s is pinned", name)
		}
		for _, port := range service.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, volume := range service.Volumes {
			if volume.Type == "bind" { // Docker would make a missing one as an empty folder
				source, err := filepath.Rel(dir, volume.Source)
				require.NoError(t, err)
				_, err = os.Stat(source)
				assert.NoError(t, err, name)
			}
		}
	}

	hookgov := stack.Services["hookgov"].Environment
	assert.Contains(t, hookgov["HOOKGOV_DATABASE_URL"], ":"+stack.Services["postgres"].Environment["DB_PASSWORD_HOOKGOV"]+"@postgres:")
	assert.Equal(t, stack.Services["temporal-namespace"].Environment["TEMPORAL_NAMESPACE"], hookgov["TEMPORAL_NAMESPACE"])
	assert.Contains(t, string(read(t, "prometheus/prometheus.yml")), strings.Replace(hookgov["HOOKGOV_METRICS_LISTEN"], "0.0.0.0", "hookgov", 1))
	assert.Equal(t, fmt.Sprint("0.0.0.0:", stack.Services["hookgov"].Ports[1].Target), hookgov["HOOKGOV_PORTAL_LISTEN"])
	for _, secret := range regexp.MustCompile(`secret_env: (\w+)`).FindAllSubmatch(read(t, "hookgov.yaml"), -1) {
		assert.NotEmpty(t, hookgov[string(secret[1])], "the policy needs %s", secret[1])
	}
	for _, others := range []string{"POSTGRES_PASSWORD", "DB_PASSWORD_TEMPORAL", "GRAFANA_ADMIN_PASSWORD"} {
		assert.Empty(t, hookgov[others], others)
	}
}

func TestImageIsBuiltWithTheModulesGoAndAllOfItsSource(t *testing.T) {
	version := regexp.MustCompile(`(?m)^go (\S+)`).FindSubmatch(read(t, "../go.mod"))
	assert.Contains(t, string(read(t, "Dockerfile")), "golang:"+string(version[1])+" ")

	imports := regexp.MustCompile(`"github.com/hookgov/hookgov/(\w+)`)
	allowed := string(read(t, "../.dockerignore"))
	for _, folder := range regexp.MustCompile(`(?m)^!(\w+)/$`).FindAllStringSubmatch(allowed, -1) {
		for _, pattern := range []string{"*.go", "*/*.go", "*/*/*.go"} {
			sources, err := filepath.Glob(filepath.Join("..", folder[1], pattern))
			require.NoError(t, err)
			for _, source := range sources {
				for _, needed := range imports.FindAllSubmatch(read(t, source), -1) {
					if !strings.HasSuffix(source, "_test.go") {
						assert.Contains(t, allowed, "!"+string(needed[1])+"/", source)
					}
				}
			}
		}
	}
}
