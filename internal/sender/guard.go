package sender

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"sync/atomic"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/idna"

	"github.com/hookgov/hookgov/internal/webhook"
)

// guard keeps an endpoint's URL from reaching into the network that hookgov runs in.
type guard struct {
	ranges   *ssrf.Guardian
	resolver *net.Resolver
	// mend is advice that takes the refused range.
	mend string
}

const (
	ownMend    = "if a receiver belongs there, start hookgov with --allow-own-network %[1]s (or, to let tenants aim there too, --allow-network %[1]s)"
	tenantMend = "use a public one, or have an operator vouch for the URL, with --own-url (a tenant's own would need --allow-network %[1]s)"
)

func newGuard(allowed []netip.Prefix, mend string, resolver *net.Resolver) guard {
	// A prefix matches no address of the other family, so both lists can take all.
	return guard{
		ranges:   ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(allowed...), ssrf.WithAllowedV6Prefixes(allowed...)),
		resolver: resolver,
		mend:     mend,
	}
}

func (g guard) check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	if g.ranges.SafeAddr(address) == nil {
		return nil
	}
	return fail(webhook.EgressRefused, "%s is not a public address; %s", address, fmt.Sprintf(g.mend, netip.PrefixFrom(address, address.BitLen())))
}

// dial checks each address just before connecting to it, which leaves a name no
// chance to resolve differently in between.
func (g guard) dial(ctx context.Context, hostPort string) (net.Conn, error) {
	var refused atomic.Pointer[error]
	var tried atomic.Pointer[netip.AddrPort]
	dialer := net.Dialer{Resolver: g.resolver}
	dialer.Control = func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		if err := g.check(target.Addr()); err != nil {
			refused.Store(&err)
			return err
		}
		tried.Store(&target)
		return nil
	}
	conn, err := dialer.DialContext(ctx, "tcp", hostPort)
	if err == nil || refused.Load() == nil {
		return conn, err
	}
	return nil, partlyRefused(err, *refused.Load(), tried.Load())
}

// partlyRefused says why a dial failed in which the guard refused an address.
// The dialer reports only its first error, but a refusal is final, so it may
// stand only if no other address was tried.
func partlyRefused(first, refusal error, tried *netip.AddrPort) error {
	if tried == nil {
		return refusal
	}
	if _, isRefusal := errors.AsType[*failure](first); isRefusal {
		return fail(webhook.ConnectionFailed, "cannot connect to %s, and the egress guard refuses another address of that host", tried)
	}
	return first
}

// endsInNumber matches hosts such as 127.1 and 0x7f000001, which are no address
// to Go but are one to many proxies.
var endsInNumber = regexp.MustCompile(`(?i)(^|\.)([0-9]+|0x[0-9a-f]*)\.?$`)

// checkProxied judges a host that the proxy will dial, by what it resolves to
// here. A name that does not resolve here is left to the proxy, which is often
// the only one with a view of public DNS.
func (g guard) checkProxied(ctx context.Context, host string, timeout time.Duration) error {
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii // as net/http will send it
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return g.check(address)
	}
	if endsInNumber.MatchString(host) {
		return fail(webhook.EgressRefused, "%s is neither a name nor a plain IP address; write the address in full, and use --allow-own-network if it is private", oneLine(host))
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	addresses, _ := g.resolver.LookupNetIP(ctx, "ip", host)
	for _, address := range addresses {
		if err := g.check(address); err != nil {
			return fmt.Errorf("resolving %s: %w", host, err)
		}
	}
	return nil
}
