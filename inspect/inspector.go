package inspect

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// maxPerPoll bounds what a crowd of requests can add to one frame.
const maxPerPoll = 8

// Inspector is the page and the JSON API for one running group.
type Inspector struct {
	site *site
	game *live
	// turns is unbuffered, so a request that gave up waiting never runs.
	turns chan func()
}

// New returns an inspector of g. It answers when the game's loop calls
// [Inspector.Poll]. A game on the scheduler uses [Plugin] instead.
func New(g *group.Group, opts ...Option) *Inspector {
	in := &Inspector{turns: make(chan func())}
	s := newSettings(opts)
	in.game = &live{public: g, group: store.Open(g), clock: &ownClock{}, settings: s, started: rand.Text()}
	in.game.tracer = newTracer(in.game)
	in.site = newSite(s, in.game, in.await)
	in.game.addRoutes(in.site)
	return in
}

// ServeHTTP serves the page at any path that ends in a slash, and the API below it.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) { in.site.ServeHTTP(w, r) }

// Poll answers the requests that are waiting, and reports whether the next tick
// should run: false while the game is paused, and true once for each step.
// It needs the group to itself and never waits for a request or for the network.
// Keep calling it while the game is paused.
func (in *Inspector) Poll() bool {
	in.answerWaiting()
	in.game.tracer.poll()
	stepping := in.game.stepping
	in.game.stepping = false
	return stepping || !in.game.clock.Paused()
}

func (in *Inspector) answerWaiting() {
	for range maxPerPoll {
		select {
		case turn := <-in.turns:
			turn()
		default:
			return
		}
		if in.game.stepping {
			return // whoever asked for the step wants to see its result next
		}
	}
}

// await has the game's loop run f, and returns when it has.
func (in *Inspector) await(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	turn := func() { done <- recovered(f) }
	patience := time.NewTimer(in.game.timeout)
	defer patience.Stop()
	select {
	case in.turns <- turn:
		return <-done
	case <-patience.C:
		return refuse(http.StatusServiceUnavailable,
			"the game did not answer within %v: its loop is not running, as on a cluster's standby, or does not call Inspector.Poll", in.game.timeout)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// recovered keeps a panic in a marshaler or a watcher from ending the game.
func recovered(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = refuse(http.StatusInternalServerError, "the request panicked: %v", cause)
		}
	}()
	return f()
}
