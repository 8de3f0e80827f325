package cluster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// GatewayConfig describes a [Gateway].
type GatewayConfig struct {
	// NewGame is called once at first, and once more for each zone that the gateway has
	// players in, on any goroutine. The configuration of its Server holds for the players.
	NewGame func() (Game, error)
	// Home returns the zone that a player starts in, by the name from Authenticate. It
	// must give the same answer on every gateway and for ever, since the search for
	// a player who has moved begins there. Any goroutine may call it.
	Home func(player string) (zone string)
}

// Gateway holds players' connections, and a replica of each zone that they are in. It
// stores nothing, so any gateway can serve any player.
type Gateway struct {
	cluster *Cluster
	config  GatewayConfig
	name    string
	log     *slog.Logger
	front   *netsync.Server // shakes hands, and passes each client on to a wing

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closing func() error

	mu      sync.Mutex
	wings   map[string]*wing // by zone
	misfits map[string]error // the zones whose schema the gateway cannot follow, until it can
}

// NewGateway returns a gateway that is running. Give its Server to a transport.
func (c *Cluster) NewGateway(config GatewayConfig) (*Gateway, error) {
	if config.NewGame == nil || config.Home == nil {
		return nil, errors.New("cluster: a GatewayConfig needs both NewGame and Home")
	}
	g := &Gateway{cluster: c, config: config, name: newProcessName(), wings: map[string]*wing{}, misfits: map[string]error{}}
	game, err := g.newGame()
	if err != nil {
		return nil, public(err)
	}
	g.log, g.front = c.config.Log.With("gateway", g.name), game.Server
	g.ctx, g.stop = context.WithCancel(context.Background())
	store.Open(g.front).Router = g.route
	leave := c.parts.add(g)
	g.closing = sync.OnceValue(func() error {
		defer leave()
		g.mu.Lock()
		g.stop()
		g.mu.Unlock()
		g.running.Wait()
		return g.front.Close()
	})
	return g, nil
}

func (g *Gateway) newGame() (Game, error) {
	game, err := g.config.NewGame()
	if err != nil {
		return game, err
	}
	if game.Server == nil {
		return game, errors.New("a gateway's Game needs a Server")
	}
	return game, game.check()
}

// Server returns what to give to ws.Handler or quic.Listen. Call none of its methods but Serve and Config.
func (g *Gateway) Server() *netsync.Server { return g.front }

// Close says goodbye to the players, whose clients then connect again, and tells their zones.
func (g *Gateway) Close() error { return g.closing() }

var errClosing = errors.New("the gateway is closing")

func (g *Gateway) unready() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return errClosing
	}
	for zone, misfit := range g.misfits {
		err = errors.Join(err, fmt.Errorf("the gateway cannot follow the zone %q: %w", zone, misfit))
	}
	return err
}

// route finds a player's zone. Its errors are those after which a client tries again.
func (g *Gateway) route(ctx context.Context, player string) (edge netseam.Edge, err error) {
	defer func() { // the game cannot recover on a connection's goroutine
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the game panicked: %v", cause)
		}
		if err != nil {
			g.log.Warn("a player cannot be admitted", "player", player, "err", err)
			err = fmt.Errorf("%w: %s", netsync.ErrClosed, err.Error())
		}
	}()
	// The reason must reach the client before the handshake's own time runs out.
	ctx, cancel := context.WithTimeout(ctx, g.front.Config().HandshakeTimeout/2)
	defer cancel()
	defer context.AfterFunc(g.ctx, cancel)()
	zone, err := g.locate(ctx, player)
	if err != nil {
		return nil, err
	}
	w, err := g.wingOf(zone)
	if err != nil {
		return nil, err
	}
	return w.await(ctx)
}

// locate follows a player from its home. The zone checks again when the player joins.
func (g *Gateway) locate(ctx context.Context, player string) (string, error) {
	c, zone := g.cluster, g.config.Home(player)
	if err := checkName("zone", zone, longestZoneName); err != nil {
		return "", err
	}
	for {
		answer, err := ask[whereabouts](ctx, c.conn, c.subject(zone, topicLocate), inquiry{player})
		switch {
		case err != nil:
			err = fmt.Errorf("%w: %q: %w", ErrNoZone, zone, err)
		case answer.Zone == "":
			return zone, nil
		case answer.Arrived:
			zone = answer.Zone
			continue
		default:
			err = fmt.Errorf("the player is on the way from %q to %q", zone, answer.Zone)
		}
		if !pause(ctx, resendPause) {
			return "", err
		}
	}
}

func (g *Gateway) wingOf(zone string) (*wing, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return nil, errClosing
	}
	if w := g.wings[zone]; w != nil {
		return w, nil
	}
	game, err := g.newGame()
	if err != nil {
		return nil, err
	}
	w := newWing(g, zone, game)
	g.wings[zone] = w
	g.running.Go(func() { g.fly(w) })
	return w, nil
}

// misfitPause is the wait before a gateway tries again a zone of another schema.
const misfitPause = time.Second

// fly runs a wing. After one that the zone's schema has ended it starts the next itself,
// since a gateway that is not ready is sent no player who would.
func (g *Gateway) fly(w *wing) {
	err := w.run()
	misfit := errors.Is(err, netsync.ErrSchema)
	if !misfit {
		g.setMisfit(w.zone, nil)
	}
	if repeated := misfit && g.setMisfit(w.zone, err); err != nil && !repeated {
		g.log.Error("the replica of a zone has ended", "zone", w.zone, "err", err)
	}
	again := misfit && pause(g.ctx, misfitPause)
	g.mu.Lock()
	delete(g.wings, w.zone)
	g.mu.Unlock()
	for again {
		err := guard(func() error { _, err := g.wingOf(w.zone); return err })
		again = err != nil && pause(g.ctx, misfitPause)
		if again {
			g.log.Error("a replica of a zone cannot be made", "zone", w.zone, "err", err)
		}
	}
}

// setMisfit notes why a zone cannot be followed, or with nil that it can. It reports whether it could not before.
func (g *Gateway) setMisfit(zone string, misfit error) (was bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, was = g.misfits[zone]
	delete(g.misfits, zone)
	if misfit != nil {
		g.misfits[zone] = misfit
	}
	return was
}
