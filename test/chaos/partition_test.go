//go:build integration

package chaos

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/test/rig"
)

// outerNetwork names, for a run in a network namespace of its own, the one that it was started from.
const outerNetwork = "CHAOS_OUTER_NETWORK"

// TestMain moves a full run into a new network namespace, so that its firewall touches nothing else on the machine.
func TestMain(m *testing.M) {
	if flag.Parse(); !*full || os.Getenv(outerNetwork) != "" {
		os.Exit(m.Run())
	}
	inside := exec.CommandContext(context.Background(), "unshare", append([]string{"--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, os.Args...)...)
	inside.Env, inside.Stdout, inside.Stderr = append(os.Environ(), outerNetwork+"="+network()), os.Stdout, os.Stderr
	if err := inside.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "the full run, which needs root, unshare, ip and nft, failed:", err)
		os.Exit(1)
	}
}

func network() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
}

func (f *fleet) nft(commands string) string {
	require.NotContains(f.t, []string{"", network()}, os.Getenv(outerNetwork), "only a namespace of the run's own may be given a firewall")
	result := rig.Run(f.t, ".", nil, "", "nft", commands)
	require.Zero(f.t, result.Code, result.Stderr)
	return result.Stdout
}

// groupOf is the group that a process runs in, by which the firewall knows its connections.
func (f *fleet) groupOf(process *rig.Service) string {
	return strconv.Itoa(61000 + slices.Index(f.processes(), process))
}

// prepareFirewall marks each connection with the process that opened it, so that its packets can be dropped in both directions.
func (f *fleet) prepareFirewall() {
	f.nft(`add table ip chaos; add chain ip chaos marking { type filter hook output priority 0; }; add chain ip chaos partition { type filter hook input priority 0; }`)
	for _, process := range f.processes() {
		f.nft(fmt.Sprintf(`add rule ip chaos marking ct state new meta skgid %s ct mark set %[1]s`, f.groupOf(process)))
		process.Command = append([]string{"setpriv", "--clear-groups", "--regid", f.groupOf(process)}, process.Command...)
	}
}

// cutOff drops every packet between some processes and some servers. Neither side is told.
func (f *fleet) cutOff(victims []*rig.Service, ports ...string) (heal func()) {
	for _, victim := range victims {
		f.nft(fmt.Sprintf(`add rule ip chaos partition ct mark %s meta l4proto tcp ct original proto-dst { %s } counter drop`, f.groupOf(victim), strings.Join(ports, ", ")))
	}
	return func() {
		require.NotContains(f.t, f.nft(`list chain ip chaos partition`), "packets 0 ", "nothing was dropped")
		f.nft(`flush chain ip chaos partition`)
	}
}
