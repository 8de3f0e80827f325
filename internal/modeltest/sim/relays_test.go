package sim

import (
	"errors"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/snapshot"
)

// The first client relays what it holds, in format 2, to a spectator. Their deltas are lost,
// repeated and reordered. The spectator writes to sent values, is rewound, and in some runs keeps
// too few baselines. It must hold what the client did at its cursor. In some runs the server's own
// clients keep too few as well.
type spectator struct {
	*sim
	*node
	source    *delta.Source
	replica   *delta.Replica
	forgetful bool
	held      map[delta.Cursor]*model // by the client, at each capture
	lastBusy  delta.Cursor            // the last capture before the game was left alone
	flying    [][]byte
	acks      [3]delta.Cursor // on their way to the client, the oldest first
}

// The spectator's two ways to recover, as the trace has them.
const (
	goesOn      = "the spectator lacks a baseline, and goes on from its cursor"
	startsAgain = "the spectator lacks a baseline, and starts again"
)

// fewBaselines is the memory for those of one or two deltas.
var fewBaselines = delta.Limits{Baselines: 1000}

func init() {
	rareSteps = append(rareSteps, goesOn, startsAgain)
	register(func(s *sim) {
		v := &spectator{sim: s, forgetful: s.oneIn(2), held: map[delta.Cursor]*model{}}
		s.frameEnd = append(s.frameEnd, v.follow)
		s.settled = append(s.settled, v.caughtUp)
		s.configure = append(s.configure, func(_ *netsync.ServerConfig, client *netsync.ClientConfig) {
			if s.oneIn(4) {
				client.Replica = append(client.Replica, fewBaselines)
			}
		})
	})
}

func (v *spectator) start() {
	v.node = v.newNode("the spectator", replica)
	var limits delta.Limits
	if v.forgetful {
		limits = fewBaselines
	}
	v.source, v.replica = delta.NewSource(v.network.peers[0].Group), delta.NewReplica(v.Group, limits)
}

func (v *spectator) follow() {
	if v.node == nil {
		v.start()
	}
	data := v.relay()
	v.flying = append(v.flying[max(len(v.flying)-3, 0):], data)
	if !v.calm {
		if v.oneIn(8) {
			v.rewind()
		}
		data = oneOf(v.sim, v.flying...)
	}
	v.apply(data)
	v.acks = [3]delta.Cursor{v.acks[1], v.acks[2], v.replica.Cursor()}
}

// relay returns the client's delta from the last acknowledgement that has reached it.
func (v *spectator) relay() []byte {
	data, next, err := v.source.Since(v.acks[0].WithFormat(2))
	if errors.Is(err, delta.ErrCursor) {
		data, next, err = v.source.Since(delta.Cursor{}.WithFormat(2))
	}
	v.must(err, "relaying")
	v.held[next.WithFormat(1)] = v.read(v.network.peers[0].node)
	if !v.calm {
		v.lastBusy = next
	}
	return data
}

// apply has the spectator's own numbers in every health while a delta arrives.
func (v *spectator) apply(data []byte) {
	const scribble = 1 << 20
	v.editHealths(func(points int) int { return points + scribble })
	err := v.replica.Apply(data)
	v.editHealths(func(points int) int {
		if points > scribble/2 { // the delta did not have it
			return points - scribble
		}
		return points
	})
	switch {
	case errors.Is(err, delta.ErrGap):
		v.recoverFrom(err)
	case !errors.Is(err, delta.ErrStale):
		v.must(err, "applying a relayed delta")
	}
	if at := v.replica.Cursor(); !at.IsZero() {
		v.must(v.read(v.node).differ(v.held[at.WithFormat(1)]), "on the spectator")
	}
}

// recoverFrom asks for deltas from where the spectator stands. Recovery would hide a
// wrong baseline, so one that only the delta's check has found is a failure.
func (v *spectator) recoverFrom(gap error) {
	at := v.replica.Cursor()
	switch {
	case errors.Is(gap, deltafile.ErrCheck):
		v.must(gap, "on the spectator")
	case errors.Is(gap, deltafile.ErrBaseline):
		v.notef(startsAgain)
	case errors.Is(gap, deltafile.ErrNotApplied) && !at.IsZero():
		v.notef(goesOn)
	}
	v.acks = [3]delta.Cursor{at, at, at}
}

func (v *spectator) editHealths(edit func(points int) int) {
	for _, e := range v.read(v.node).entities() {
		if h := group.Mut[health](v.Group, e); h != nil {
			h.Points = edit(h.Points)
		}
	}
}

// rewind undoes a transaction in which the spectator applied all that is on its way.
// Without a mark, that costs it its cursor.
func (v *spectator) rewind() {
	if !v.oneIn(4) {
		v.replica.Mark()
	}
	_ = snapshot.Transact(v.Group, func() error { // it returns the error below
		for _, data := range v.flying {
			_ = v.replica.Apply(data) // some are stale
		}
		return errors.New("undone")
	})
}

func (v *spectator) caughtUp() error {
	if !v.lastBusy.Before(v.replica.Cursor()) {
		return errors.New("the spectator is behind the relay")
	}
	return v.read(v.node).differ(v.read(v.network.peers[0].node))
}
