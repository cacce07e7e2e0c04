//go:build integration

package deployments

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

type probe struct {
	HTTPGet struct{ Path, Port string } `yaml:"httpGet"`
}

type container struct {
	Args  []string
	Env   []struct{ Name, Value string }
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
	Resources struct{ Requests, Limits map[string]string }
	Security  struct {
		ReadOnly bool `yaml:"readOnlyRootFilesystem"`
	} `yaml:"securityContext"`
}

func (c container) addressOf(name string) string {
	for _, port := range c.Ports {
		if port.Name == name {
			return "0.0.0.0:" + strconv.Itoa(port.Number)
		}
	}
	return ""
}

type resource struct {
	Kind     string
	Metadata struct{ Name string }
	Data     map[string]string
	Spec     struct {
		Selector yaml.Node
		Ports    []struct {
			Target string `yaml:"targetPort"`
		}
		Template struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct {
				Containers []container
				Volumes    []struct {
					ConfigMap struct{ Name string } `yaml:"configMap"`
				}
				Security struct {
					NonRoot bool `yaml:"runAsNonRoot"`
				} `yaml:"securityContext"`
			}
		}
	}
}

func TestKubernetes(t *testing.T) {
	built := map[string]resource{}
	for document := range strings.SplitSeq(string(mustRun(t, ".", "kustomize", "build", "kubernetes")), "\n---\n") {
		var one resource
		require.NoError(t, yaml.Unmarshal([]byte(document), &one))
		assert.NotEqual(t, "Secret", one.Kind, "secrets are only referred to")
		built[one.Kind+"/"+one.Metadata.Name] = one
	}

	for _, role := range []string{"api", "worker"} {
		pod := built["Deployment/hookgov-"+role].Spec.Template
		require.Len(t, pod.Spec.Containers, 1, "the shared patch merges into the role's container")
		hookgov := pod.Spec.Containers[0]
		assert.Contains(t, hookgov.Args, "--role="+role)
		assert.True(t, pod.Spec.Security.NonRoot && hookgov.Security.ReadOnly, role)
		assert.NotEmpty(t, hookgov.Resources.Requests["cpu"], role)
		assert.NotEmpty(t, hookgov.Resources.Limits["memory"], role)

		for path, check := range map[string]probe{"/healthz": hookgov.Liveness, "/readyz": hookgov.Readiness} {
			assert.Equal(t, path, check.HTTPGet.Path)
			assert.Contains(t, hookgov.Env, struct{ Name, Value string }{"HOOKGOV_METRICS_LISTEN", hookgov.addressOf(check.HTTPGet.Port)})
		}

		var budget struct {
			Labels map[string]string `yaml:"matchLabels"`
		}
		selector := built["PodDisruptionBudget/hookgov-"+role].Spec.Selector
		require.NoError(t, selector.Decode(&budget))
		assert.Equal(t, pod.Metadata.Labels, budget.Labels)
	}

	api := built["Deployment/hookgov-api"].Spec.Template
	for name, flag := range map[string]string{"hookgov": "--listen", "hookgov-portal": "--portal-listen"} {
		service := built["Service/"+name].Spec
		var served map[string]string
		require.NoError(t, service.Selector.Decode(&served))
		assert.Equal(t, api.Metadata.Labels, served)
		require.Len(t, service.Ports, 1)
		assert.Contains(t, api.Spec.Containers[0].Args, flag+"="+api.Spec.Containers[0].addressOf(service.Ports[0].Target))
	}
	assert.Equal(t, string(read(t, "kubernetes/hookgov.yaml")), built["ConfigMap/"+api.Spec.Volumes[0].ConfigMap.Name].Data["hookgov.yaml"])
}
