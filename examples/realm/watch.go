//go:build !js

package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

// watch gathers the news of the realm's parts, each of which has a slot.
type watch struct {
	mu        sync.Mutex
	out       io.Writer
	began     time.Time
	entrances map[int]entrance
	owners    map[string]int       // by zone, the slot of the latest
	struck    map[string]time.Time // by zone, when its owner was, until another has it
	claims    map[string]*claim    // by process
}

// claim is what one owner has said of its zone.
type claim struct {
	zone          string
	from, durable uint64
}

func newWatch(out io.Writer) *watch {
	return &watch{
		out: out, began: time.Now(), entrances: map[int]entrance{}, owners: map[string]int{},
		struck: map[string]time.Time{}, claims: map[string]*claim{},
	}
}

func (w *watch) say(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.print(format, args...)
}

func (w *watch) print(format string, args ...any) {
	_, _ = fmt.Fprintf(w.out, "%5.1f s  %s\n", time.Since(w.began).Seconds(), fmt.Sprintf(format, args...))
}

func (w *watch) hear(slot int, n news) {
	w.mu.Lock()
	defer w.mu.Unlock()
	c := w.claims[n.Process]
	switch {
	case n.Entrance != nil:
		w.entrances[slot] = *n.Entrance
	case c != nil:
		c.durable = max(c.durable, n.Durable)
	case n.Role == cluster.Owner:
		w.claims[n.Process], w.owners[n.Zone] = &claim{n.Zone, n.Tick, n.Durable}, slot
		if struck, was := w.struck[n.Zone]; was {
			w.print("%s is taken over after %.2f s, at tick %d", n.Zone, time.Since(struck).Seconds(), n.Tick)
		} else {
			w.print("%s has an owner, at tick %d", n.Zone, n.Tick)
		}
		delete(w.struck, n.Zone)
	}
}

// strike returns the slot of a zone's owner, which is about to fail.
func (w *watch) strike(zone string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.struck[zone] = time.Now()
	return w.owners[zone]
}

func (w *watch) ownerOf(zone string) (slot int, has bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	slot, has = w.owners[zone]
	_, struck := w.struck[zone]
	return slot, has && !struck
}

func (w *watch) claimsNow() map[string]claim {
	w.mu.Lock()
	defer w.mu.Unlock()
	claims := map[string]claim{}
	for process, c := range w.claims {
		claims[process] = *c
	}
	return claims
}

// dialer stands in for a load balancer: each attempt goes to any gateway.
func (w *watch) dialer(overQUIC bool) netsync.Dialer {
	return func(ctx context.Context) (netsync.Conn, error) {
		w.mu.Lock()
		entrances := slices.Collect(maps.Values(w.entrances))
		w.mu.Unlock()
		if len(entrances) == 0 {
			return nil, errors.New("no gateway has started")
		}
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		chosen := entrances[rand.IntN(len(entrances))]
		if !overQUIC {
			return ws.Dialer(chosen.WebSocket)(ctx)
		}
		certificate, err := x509.ParseCertificate(chosen.Certificate)
		if err != nil {
			return nil, err
		}
		trusted := x509.NewCertPool()
		trusted.AddCert(certificate)
		return quic.Dialer(chosen.QUIC, &tls.Config{RootCAs: trusted})(ctx)
	}
}
