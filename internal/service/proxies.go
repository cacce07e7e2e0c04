package service

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// behindProxies gives each request its client's address in place of a trusted proxy's, for the audit log and the limit on sign-ins.
func behindProxies(trusted []netip.Prefix, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if forwarded := r.Header.Values("X-Forwarded-For"); len(forwarded) > 0 {
			r.RemoteAddr = clientOf(r.RemoteAddr, strings.Join(forwarded, ","), trusted)
		}
		next.ServeHTTP(w, r)
	})
}

// clientOf goes back along the hops for as long as each is vouched for by a trusted one. What comes before that, a client may have made up.
func clientOf(peer, forwardedFor string, trusted []netip.Prefix) string {
	client, err := netip.ParseAddrPort(peer)
	if err != nil {
		return peer
	}
	for _, hop := range slices.Backward(strings.Split(forwardedFor, ",")) {
		vouches := slices.ContainsFunc(trusted, func(proxies netip.Prefix) bool { return proxies.Contains(client.Addr().Unmap()) })
		earlier, readable := readHop(strings.TrimSpace(hop))
		if !vouches || !readable {
			break
		}
		client = netip.AddrPortFrom(earlier.WithZone(""), 0)
	}
	return client.String()
}

// readHop takes an address with a port too, as some load balancers write it.
func readHop(hop string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(hop); err == nil {
		return withPort.Addr(), true
	}
	address, err := netip.ParseAddr(hop)
	return address, err == nil
}
