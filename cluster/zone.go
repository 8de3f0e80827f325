package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/journal"
)

// ZoneConfig adjusts a [Zone]. The zero value of each field stands for its default.
type ZoneConfig struct {
	// Lease is how long a standby waits for a silent owner. Give all processes of a zone
	// the same. The default is 1.5 s.
	Lease time.Duration
	// Patience is how long a [Move] waits for the other zone to answer before it comes
	// back. The default is 10 s.
	Patience time.Duration
	// Journal adjusts the zone's journal. MaxLag is 20 s by default, as JetStream takes
	// up to 9 s to elect a leader. An owner whose tick takes longer than that loses
	// its lease. Replace is refused.
	Journal journal.Config
	// OnRole, if set, is called between ticks when the zone's [Status] gets another Role.
	OnRole func(Status)
}

// Role is what a [Zone] is doing.
type Role string

// The roles, in the order in which a zone takes them.
const (
	// Starting has yet to catch up with the journal.
	Starting Role = "starting"
	// Standby follows the journal, and takes over if the owner dies.
	Standby Role = "standby"
	// Owner runs the game.
	Owner Role = "owner"
	// Stalled is an owner that has stopped the game, as too much is not yet durable. It
	// goes on when NATS is back.
	Stalled Role = "stalled"
	// Stopped has returned from Run.
	Stopped Role = "stopped"
)

// Status describes a [Zone].
type Status struct {
	Role    Role
	Tick    uint64
	Durable uint64 // as in [Here]
	// Err is why NATS cannot be read or written at present, or why the zone has stalled or stopped.
	Err error
}

// Zone is one process's turn at a zone: first as a standby, and then perhaps as its owner.
type Zone struct {
	cluster *Cluster
	name    string
	game    Game
	config  ZoneConfig
	log     *slog.Logger
	started atomic.Bool

	mu     sync.Mutex
	status Status
}

// NewZone returns the zone of that name, which is any text of up to 64 bytes. It does no I/O.
func (c *Cluster) NewZone(name string, game Game, config ZoneConfig) (*Zone, error) {
	if err := errors.Join(checkName("zone", name, longestZoneName), game.check(), config.check()); err != nil {
		return nil, public(err)
	}
	config.Lease = cmp.Or(config.Lease, 1500*time.Millisecond)
	config.Patience = cmp.Or(config.Patience, 10*time.Second)
	config.Journal.MaxLag = cmp.Or(config.Journal.MaxLag, 20*time.Second)
	return &Zone{cluster: c, name: name, game: game, config: config, log: c.config.Log.With("zone", name), status: Status{Role: Starting}}, nil
}

func (c ZoneConfig) check() error {
	if j := c.Journal; min(c.Lease, c.Patience, j.Interval, j.MaxLag) < 0 || j.Backlog < 0 || j.FoldAfter < 0 {
		return errors.New("no time or size in a ZoneConfig may be negative")
	}
	if c.Journal.Replace {
		return errors.New("a zone cannot have Journal.Replace, with which each failover would lose the world")
	}
	return nil
}

// Run follows the zone's journal until nobody owns the zone, and then runs the game from
// where the journal ends. A new zone starts with the app's Startup. While NATS is away it
// keeps trying. In the end it closes the app and the server. What Shutdown changes is
// stored only if the game has finished by itself.
//
// When ctx ends or the game finishes, an owner makes its last tick durable and lets a
// standby take over at once. Run then returns nil. Otherwise its error wraps [ErrLost],
// journal.ErrDamaged, or one of the game's. To stand by again, make a new Game and a new Zone.
func (z *Zone) Run(ctx context.Context) (err error) {
	if z.started.Swap(true) {
		return errors.New("cluster: a Zone runs once; make a new Game and a new Zone")
	}
	defer z.cluster.parts.add(z)()
	defer func() {
		if z.game.Server != nil {
			err = errors.Join(err, z.game.Server.Close())
		}
		if err != nil {
			err = fmt.Errorf("cluster: zone %q: %w", z.name, err)
		}
		last := z.Status()
		z.report(Status{Role: Stopped, Tick: last.Tick, Durable: last.Durable, Err: err})
	}()
	r := &reign{Zone: z, group: z.game.App.Group()}
	if r.writer, err = z.standBy(ctx, r.isAlive); r.writer == nil {
		return err
	}
	return errors.Join(r.run(ctx), z.game.App.Close())
}

// Status describes the zone. Any goroutine may call it.
func (z *Zone) Status() Status {
	z.mu.Lock()
	defer z.mu.Unlock()
	return z.status
}

func (z *Zone) report(status Status) {
	z.mu.Lock()
	before := z.status
	z.status = status
	z.mu.Unlock()
	switch {
	case status.Role != before.Role && status.Err != nil:
		z.log.Error("the zone has a new role", "role", status.Role, "tick", status.Tick, "err", status.Err)
	case status.Role != before.Role:
		z.log.Info("the zone has a new role", "role", status.Role, "tick", status.Tick)
	case status.Err != nil && before.Err == nil:
		z.log.Warn("NATS is away", "err", status.Err)
	case status.Err == nil && before.Err != nil:
		z.log.Info("NATS is back")
	}
	if status.Role != before.Role {
		z.cluster.metrics.setRole(z.name, before.Role, status.Role)
		if z.config.OnRole != nil {
			z.config.OnRole(status)
		}
	}
}

func (z *Zone) unready() error {
	if status := z.Status(); status.Err != nil || status.Role == Starting {
		return errors.Join(fmt.Errorf("zone %q: %s", z.name, status.Role), status.Err)
	}
	return nil
}

// pause waits, and reports false if ctx ends first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
