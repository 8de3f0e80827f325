package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/cluster/internal/zonelog"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/snapshot"
)

// pollInterval is the time between a standby's looks at the journal.
const pollInterval = 50 * time.Millisecond

// standBy plays the journal into the game's group until it has claimed the zone. It
// returns no writer if ctx ends first, or with an error.
func (z *Zone) standBy(ctx context.Context, alive func() bool) (*zonelog.Writer, error) {
	log, err := z.openLog(ctx)
	if log == nil {
		return nil, err
	}
	world := &replayed{group: z.game.App.Group(), options: append(slices.Clip(z.config.Journal.Load), z.config.Journal.Limits)}
	defer world.close()
	warn := func(err error) { z.log.Warn("the journal has a fault", "err", err) }
	follower := &zonelog.Follower{Log: log, World: world, Salvage: z.config.Journal.Salvage, Warn: warn}
	terms := zonelog.Terms{Owner: newProcessName(), Lease: z.config.Lease, Alive: alive, Warn: warn}
	// The owner counts as silent only while JetStream is seen to work. So an election
	// there, or a pause of this process, costs it nothing.
	position, silentSince, role := uint64(0), time.Now(), Starting
	report := func(trouble error) {
		if ctx.Err() == nil {
			z.report(Status{Role: role, Tick: world.group.Tick(), Durable: world.group.Tick(), Err: trouble})
		}
	}
	for ctx.Err() == nil {
		asked := time.Now()
		err := follower.CatchUp(ctx)
		if err != nil && !z.cluster.mayPass(err) {
			return nil, explainDamage(err, world.group)
		}
		if err != nil || follower.Position() != position || time.Since(asked) > z.config.Lease/2 {
			position, silentSince = follower.Position(), time.Now()
		}
		if err == nil && (follower.Vacant() || asked.Sub(silentSince) >= z.config.Lease) {
			writer, err := follower.Claim(ctx, terms, report)
			if err == nil {
				z.log.Info("the zone is claimed", "tick", world.group.Tick(), "from", follower.Owner(), "released", follower.Vacant())
				return writer, nil
			}
			continue // the owner lives, or another standby was quicker
		}
		if err == nil {
			role = Standby
		}
		report(err)
		pause(ctx, pollInterval)
	}
	return nil, nil
}

func (z *Zone) openLog(ctx context.Context) (*zonelog.Log, error) {
	c := z.cluster
	for {
		log, err := zonelog.OpenOrCreate(ctx, c.js, c.address(z.name), c.config.Replicas)
		if err == nil || !c.mayPass(err) {
			return log, err
		}
		if ctx.Err() == nil {
			z.report(Status{Role: Starting, Err: err})
		}
		if !pause(ctx, 4*pollInterval) {
			return nil, nil
		}
	}
}

// mayPass reports whether trying again can help.
func (c *Cluster) mayPass(err error) bool {
	hopeless := errors.Is(err, zonelog.ErrNoCluster) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
	return errors.Is(err, zonelog.ErrUnreachable) && !errors.Is(err, nats.ErrConnectionClosed) && !hopeless
}

func explainDamage(err error, g *group.Group) error {
	if errors.Is(err, journal.ErrDamaged) && g.Tick() > 0 {
		return fmt.Errorf("%w; restore a backup, or set Journal.Salvage to go on from tick %d", err, g.Tick())
	}
	return err
}

// replayed is the game's group as a zonelog.World.
type replayed struct {
	group   *group.Group
	options []snapshot.LoadOption
	player  *snapshot.Player
	unread  bytes.Buffer // what the player reads
}

func (r *replayed) Load(data []byte) (err error) {
	r.close()
	defer store.Open(r.group).KeepEvents()()
	r.unread = *bytes.NewBuffer(data)
	r.player, err = snapshot.NewPlayer(&r.unread, r.group, r.options...)
	return markDamage(err)
}

func (r *replayed) Play(entry []byte) error {
	defer store.Open(r.group).KeepEvents()() // the journal has what came of those that watchers send
	r.unread.Write(entry)
	if _, err := r.player.Next(); err != nil { // an entry has at least one record
		return markDamage(err)
	}
	return markDamage(r.player.PlayTo(math.MaxUint64))
}

func (r *replayed) close() {
	if r.player != nil {
		r.player.Close()
		r.player = nil
	}
}

func markDamage(err error) error {
	if errors.Is(err, snapshot.ErrCorrupt) || errors.Is(err, snapshot.ErrTorn) {
		return fmt.Errorf("%w: %w", journal.ErrDamaged, err)
	}
	return err
}
