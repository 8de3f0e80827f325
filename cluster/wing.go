package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/orrery/orrery/cluster/internal/natsconn"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

const (
	// pollsPerTick is how often a wing passes on what has arrived, in either direction.
	pollsPerTick = 8
	// wingIdle is how long a wing keeps its replica with no player.
	wingIdle = time.Minute
)

// wing is the part of a gateway that serves one zone, on a goroutine of its own.
type wing struct {
	gateway *Gateway
	zone    string
	game    Game
	edge    netseam.Edge

	mu      sync.Mutex
	trouble error // why it cannot take a player
	ended   bool
	link    *natsconn.Conn // the latest
	term    uint64         // of the owner at its other end
}

func newWing(g *Gateway, zone string, game Game) *wing {
	w := &wing{gateway: g, zone: zone, game: game}
	w.edge = store.Open(game.Server).NewEdge(w.dial)
	w.trouble = w.edge.Trouble()
	return w
}

func (w *wing) dial(ctx context.Context) (netseam.Conn, error) {
	c := w.gateway.cluster
	conn, err := natsconn.New(c.conn)
	if err != nil {
		return nil, err
	}
	owner, err := ask[linkEnd](ctx, c.conn, c.subject(w.zone, topicLink), linkEnd{Inbox: conn.Inbox(), Name: w.gateway.name})
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	conn.Connect(owner.Inbox, owner.Name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.link, w.term = conn, owner.Term
	return conn, nil
}

// hear leaves an owner as soon as there is a later one.
func (w *wing) hear(owner beacon, _ string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.link != nil && owner.Term > w.term {
		w.link.Abort(ErrLost)
	}
}

// await returns the edge once it follows its zone.
func (w *wing) await(ctx context.Context) (netseam.Edge, error) {
	for {
		w.mu.Lock()
		trouble, ended := w.trouble, w.ended
		w.mu.Unlock()
		if trouble == nil {
			return w.edge, nil
		}
		if ended || !pause(ctx, w.interval()) {
			return nil, fmt.Errorf("the zone %q: %w", w.zone, trouble)
		}
	}
}

func (w *wing) interval() time.Duration {
	return max(w.game.App.FixedStep()/pollsPerTick, time.Millisecond)
}

// run ends only this wing at an error or a panic. Its players connect again, to a new one.
func (w *wing) run() error {
	err := guard(w.loop)
	w.setTrouble(errors.Join(errors.New("its replica is closing"), err), true)
	return errors.Join(err, guard(w.edge.Close))
}

func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return call()
}

func (w *wing) loop() error {
	c := w.gateway.cluster
	ctx, cancel := context.WithCancel(w.gateway.ctx)
	defer cancel()
	if err := listen(ctx, c, c.subject(w.zone, topicOwner), w.hear); err != nil {
		return err
	}
	clients := c.metrics.gatewayClients.WithLabelValues(w.zone)
	counted := 0
	defer func() { clients.Sub(float64(counted)) }()
	ticker := time.NewTicker(w.interval())
	defer ticker.Stop()
	for used := time.Now(); time.Since(used) < wingIdle; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		err := w.edge.Update(w.fillViews)
		if errors.Is(err, netsync.ErrEvent) {
			w.gateway.log.Warn("an event was not passed on", "zone", w.zone, "err", err)
		} else if err != nil {
			return err
		}
		w.setTrouble(w.edge.Trouble(), false)
		clients.Add(float64(w.edge.Players() - counted))
		counted = w.edge.Players()
		if counted > 0 {
			used = time.Now()
		}
	}
	return nil
}

func (w *wing) fillViews() {
	if w.game.Views != nil {
		w.game.Views()
	}
}

func (w *wing) setTrouble(trouble error, ended bool) {
	w.mu.Lock()
	before := w.trouble
	w.trouble, w.ended = trouble, ended
	w.mu.Unlock()
	switch {
	case before != nil && trouble == nil:
		w.gateway.setMisfit(w.zone, nil)
		w.gateway.log.Info("a zone is linked", "zone", w.zone)
	case before == nil && trouble != nil && !ended:
		w.gateway.log.Warn("the link to a zone has broken", "zone", w.zone, "err", trouble)
	}
}
