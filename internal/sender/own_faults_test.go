package sender

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestWhichErrorsAreOurOwn(t *testing.T) {
	dialing := func(address string, errno syscall.Errno) error {
		return &net.OpError{Op: "dial", Addr: net.TCPAddrFromAddrPort(netip.MustParseAddrPort(address)), Err: os.NewSyscallError("connect", errno)}
	}
	for name, c := range map[string]struct {
		err  error
		want OwnFault
	}{
		"no files":             {dialing("127.0.0.1:1", syscall.EMFILE), outOfFiles},
		"no files on the host": {dialing("127.0.0.1:1", syscall.ENFILE), outOfFiles},
		"no buffers":           {dialing("127.0.0.1:1", syscall.ENOBUFS), outOfMemory},
		"no ports":             {dialing("127.0.0.1:1", syscall.EADDRNOTAVAIL), outOfPorts},
		"no file for DNS":      {&net.DNSError{Name: "a.test", Err: "dial udp 127.0.0.1:53: socket: " + syscall.EMFILE.Error()}, outOfFiles},

		"refused":                      {err: dialing("127.0.0.1:1", syscall.ECONNREFUSED)},
		"no such host":                 {err: &net.DNSError{Name: syscall.EMFILE.Error(), Err: "no such host"}},
		"a receiver's words":           {err: errors.New("malformed HTTP response " + syscall.EMFILE.Error())},
		"an address with no way to it": {err: dialing("[fe80::1]:1", syscall.EADDRNOTAVAIL)},
	} {
		fault, ours := ownFaultIn(c.err)
		if assert.Equal(t, c.want != OwnFault{}, ours, name) && ours {
			assert.Equal(t, c.want, fault, name)
		}
	}
}

func TestThePauseGrowsWithTheSpellAndStartsAgainAfterIt(t *testing.T) {
	var spell faultRun
	now := time.Now()
	var pause time.Duration
	for range 30 {
		pause = spell.note(outOfFiles, 0, now)
		now = now.Add(pause)
	}
	assert.Equal(t, longestPause, pause)
	assert.Equal(t, shortestPause, spell.note(outOfFiles, 0, now.Add(time.Minute)))
}

func TestTriesThatEachTimeOutAreOneSpell(t *testing.T) {
	const took = 5 * time.Second
	var spell faultRun
	began := time.Now()
	for try := range 10 {
		spell.note(noProxy, took, began.Add(time.Duration(try)*took))
	}
	assert.Equal(t, began, spell.since, "a gap would start the outage's clock again, and no one would be paged")
}
