package inspect

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkHost refuses names that someone else could have pointed at this machine
// to make a foreign page count as the inspector's own origin.
func (s *settings) checkHost(r *http.Request) error {
	name := (&url.URL{Host: r.Host}).Hostname()
	is := func(allowed string) bool { return strings.EqualFold(allowed, name) }
	if _, err := netip.ParseAddr(name); err == nil || is("localhost") || slices.ContainsFunc(s.hosts, is) {
		return nil
	}
	return refuse(http.StatusForbidden, "the host %.80q is not allowed; use localhost or an IP address, or list it with inspect.Hosts", name)
}

// checkOrigin refuses what a browser sends on behalf of another site.
func (s *settings) checkOrigin(r *http.Request) error {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site == "same-origin" && s.token != "" {
		return nil // the browser knows, where a proxy may have changed Host
	}
	ownSite := site == "" || site == "same-origin" || site == "none"
	ownOrigin := origin == "" || strings.EqualFold(origin, "http://"+r.Host) || strings.EqualFold(origin, "https://"+r.Host)
	if ownSite && ownOrigin {
		return nil
	}
	return refuse(http.StatusForbidden, "the request comes from a page of another origin")
}

func (s *settings) checkCaller(r *http.Request) error {
	if s.token == "" {
		if fromThisMachine(r) {
			return nil
		}
		return refuse(http.StatusForbidden, "requests from other machines need a token; the game can set one with inspect.Token")
	}
	given, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if bearer && subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 1 {
		return nil
	}
	return refuse(http.StatusUnauthorized, "the token is missing or wrong")
}

// fromThisMachine reports whether the peer is on loopback and is not a proxy
// that says it speaks for someone else.
func fromThisMachine(r *http.Request) bool {
	for _, header := range []string{"Forwarded", "X-Forwarded-For", "X-Real-Ip"} {
		if r.Header.Get(header) != "" {
			return false
		}
	}
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}
