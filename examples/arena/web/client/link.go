//go:build js && wasm

package main

import (
	"errors"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/examples/arena/web"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

// How long a server may be silent. One that is paused sends only a ping every two seconds.
const (
	runningPatience = 1500 * time.Millisecond
	pausedPatience  = 4 * time.Second
	// longestFrame keeps a stall of the page itself from counting as the server's.
	longestFrame = 500 * time.Millisecond
)

// link is what the page knows of its server.
type link struct {
	clocks   events.Cursor[web.Clock]
	paused   bool
	received int64         // bytes, at the last frame
	silence  time.Duration // since that grew
	failure  error
}

func (l *link) observe(g *group.Group, client *netsync.Client, dt time.Duration) {
	if client.ID() == 0 {
		l.paused = false // the next server says so if it is
	}
	for _, clock := range events.Consume(g, &l.clocks) {
		l.paused = clock.Paused
	}
	l.silence += min(dt, longestFrame)
	if received := client.Stats().BytesReceived; received != l.received {
		l.received, l.silence = received, 0
	}
}

// state is one of the keys of "links" in the page's hud.js.
func (l *link) state(client *netsync.Client) string {
	switch connected := client.ID() != 0; {
	case errors.Is(l.failure, netsync.ErrSchema) || errors.Is(l.failure, netsync.ErrVersion):
		return "outdated"
	case l.failure != nil:
		return "failed"
	case !connected && client.Err() == nil:
		return "connecting"
	case !connected:
		return "lost"
	case l.silence > pausedPatience || l.silence > runningPatience && !l.paused:
		return "silent"
	case l.paused:
		return "paused"
	}
	return "running"
}
