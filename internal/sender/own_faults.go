package sender

import (
	"errors"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"
)

// OwnFault is something on hookgov's side that keeps requests from leaving. It is held against no receiver.
type OwnFault struct {
	// Cause completes "hookgov", as in "hookgov is out of open files".
	Cause, Mend string
}

var (
	outOfFiles  = OwnFault{"is out of open files", "Raise its limit on open files (ulimit -n), or lower max_in_flight."}
	outOfMemory = OwnFault{"is out of memory for sockets", "Give its host more memory, or lower max_in_flight."}
	outOfPorts  = OwnFault{"is out of local ports", "Widen net.ipv4.ip_local_port_range on its host, or lower max_in_flight."}
	noProxy     = OwnFault{"cannot reach its egress proxy", "Check the proxy, and --egress-proxy."}

	shortages = map[syscall.Errno]OwnFault{
		syscall.EMFILE: outOfFiles, syscall.ENFILE: outOfFiles,
		syscall.ENOBUFS: outOfMemory, syscall.ENOMEM: outOfMemory,
		syscall.EADDRINUSE: outOfPorts, syscall.EAGAIN: outOfPorts,
	}
)

func ownFaultIn(err error) (fault OwnFault, found bool) {
	lookup, _ := errors.AsType[*net.DNSError](err)
	for errno, shortage := range shortages {
		if errors.Is(err, errno) || lookup != nil && strings.HasSuffix(lookup.Err, errno.Error()) { // a DNSError keeps only the text
			return shortage, true
		}
	}
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case network == nil:
		return fault, false
	case network.Op == "proxyconnect":
		return noProxy, true
	}
	return outOfPorts, errors.Is(err, syscall.EADDRNOTAVAIL) && hasSourceFor(network.Addr)
}

// hasSourceFor tells a lack of ports from a receiver that has only IPv6 where this host has none, which fails in the same way.
func hasSourceFor(receiver net.Addr) bool {
	address, isTCP := receiver.(*net.TCPAddr)
	if !isTCP {
		return false
	}
	conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(address.AddrPort())) // which sends nothing
	return err == nil && conn.Close() == nil
}

const (
	shortestPause = time.Second
	longestPause  = 10 * time.Second
)

// faultRun is a run of requests that failed for faults of our own.
type faultRun struct {
	mutex        sync.Mutex
	latest       OwnFault
	since, until time.Time
}

// note returns how long the request should pause. Its delivery is tried again at once, so this is all that paces it.
// The run outlasts another try that takes as long as this one took.
func (s *faultRun) note(fault OwnFault, took time.Duration, now time.Time) (pause time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if now.After(s.until) {
		s.since = now
	}
	pause = min(max(shortestPause, now.Sub(s.since)/4), longestPause)
	s.latest, s.until = fault, now.Add(took+3*pause)
	return pause
}

// OwnFault returns the one that requests are failing for, if they are.
func (s *Sender) OwnFault() (fault OwnFault, lasts bool) {
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	return s.faults.latest, time.Now().Before(s.faults.until)
}
