package delta

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/deltaschema"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// rememberedRuns is how many of the sources that it has left a replica knows as stale.
const rememberedRuns = 1024

// Replica makes a group follow a source. While it is open, all that the group
// spawns is local, and despawning a shared entity there is a mistake. Its methods
// need the group to themselves.
type Replica struct {
	group   *store.Group
	limits  Limits
	replay  bool
	ignored map[deltaschema.Key]bool
	closed  bool

	cursor Cursor
	newest Cursor       // the last that was not zero, which a rewind leaves alone
	left   []uint64     // the runs of earlier sources
	moment store.Moment // when the cursor was right
	mark   mark
	seen   []uint32 // the highest generation at each index

	message  deltafile.Message
	expander deltafile.Expander
	horizon  uint64 // of the last delta
	staged
	homes map[string]*home

	formerTags   map[string]*store.Tag // by the names that they had
	declaredTags uint64                // Group.Declarations when that was made
}

// ReplicaOption adjusts a new replica.
type ReplicaOption interface{ applyReplica(*Replica) }

type replicaOption func(*Replica)

func (o replicaOption) applyReplica(r *Replica) { o(r) }

// StartAt says that the group holds the state at c already, as it does after
// loading a snapshot that was saved with that cursor.
func StartAt(c Cursor) ReplicaOption {
	return replicaOption(func(r *Replica) { r.cursor = c.WithFormat(1) })
}

// Dropped names the types that a replay leaves out.
type Dropped struct{ Components, Resources, Tags []string }

// ForReplay takes the deltas of a source made [ForRecording]. Private data is
// applied too, and older types are adapted as in loading a snapshot.
func ForReplay(dropped Dropped) ReplicaOption {
	return replicaOption(func(r *Replica) {
		r.replay, r.ignored = true, map[deltaschema.Key]bool{}
		for role, names := range [...][]string{store.AsComponent: dropped.Components, store.AsResource: dropped.Resources, store.AsTag: dropped.Tags} {
			for _, name := range names {
				r.ignored[deltaschema.Key{Role: store.Role(role), Name: name}] = true
			}
		}
	})
}

// NewReplica makes g a replica. It panics if g is one already.
func NewReplica(g *group.Group, opts ...ReplicaOption) *Replica {
	r := &Replica{group: store.Open(g), homes: map[string]*home{}}
	r.group.RefuseInWatcher("delta", "make its group a replica")
	if r.group.Replica {
		mistake("the group is a replica already; close that Replica first")
	}
	for _, opt := range opts {
		opt.applyReplica(r)
	}
	r.mark.horizon = math.MaxUint64
	r.limits, r.newest = r.limits.withDefaults(), r.cursor
	r.group.Replica, r.moment = true, r.group.Timeline.Now()
	r.takeAllocator()
	if !r.replay {
		r.expander.Describe = r.describe
	}
	return r
}

// Cursor returns where the replica stands: at zero until a whole state is
// applied, and again after its group is loaded, or is rewound to before the last
// delta by a checkpoint or a failed transaction, unless that is to its [Replica.Mark].
// It is zero too once a delta of format 2 has found the baselines wrong.
func (r *Replica) Cursor() Cursor {
	if r.closed {
		return r.cursor
	}
	c := r.position()
	holds := func(seq uint64) bool { return r.expander.Holds(c.run, c.epoch, c.stream, seq) }
	if c.packing == packed && !holds(c.seq) {
		return Cursor{packing: asking}
	}
	if c.prior != 0 && !holds(c.prior) {
		c.prior = 0
	}
	return c
}

// position returns the cursor of the state that the group holds.
func (r *Replica) position() Cursor {
	switch now := r.group.Timeline.Now(); {
	case r.moment.SameBase(now):
		return r.cursor
	case r.mark.moment.SameBase(now):
		return r.mark.cursor
	}
	return Cursor{}
}

// mark is a state that the group may be rewound to.
type mark struct {
	moment  store.Moment
	cursor  Cursor
	horizon uint64 // baselines from this capture on are kept
}

// Mark remembers where the replica stands, in place of any earlier mark. If its
// group is rewound to this state, the cursor goes back with it, and the deltas
// that came since apply again. Call it whenever a transaction has committed.
func (r *Replica) Mark() {
	now := r.group.Timeline.Now()
	horizon := r.horizon
	if !r.moment.SameBase(now) && r.mark.moment.SameBase(now) { // the last delta was undone
		horizon = r.mark.horizon
	}
	r.mark = mark{now, r.position(), horizon}
}

// Apply brings the group and its tick to the delta's end, or returns an error and
// changes nothing. The caller may reuse data afterwards.
//
// Queries, logs, watchers and further sources see the changes as they see local
// ones; a value that arrives unchanged is not written. Local entities stay, and so
// do transient, private and undeclared components on entities that survive. Apply
// panics in a watcher, and while a resource that is sent is lent.
//
// Sources have no order, so a whole state from an unknown one is taken to be the
// newest, and the source before it is stale from then on. If that was wrong, close
// the replica and make a new one.
func (r *Replica) Apply(data []byte) error {
	if r.closed {
		return failf(ErrClosed, "the replica is closed")
	}
	r.group.RefuseOverwrite("delta", "apply a delta", r.replay)
	if len(data) > r.limits.Bytes {
		return failf(ErrLimit, "the delta has %d bytes, and Limits.Bytes is %d", len(data), r.limits.Bytes)
	}
	r.applied = false
	m := &r.message
	body, err := m.ParseHeader(data)
	if err != nil {
		return fmt.Errorf("delta: %w", err)
	}
	if err := r.admit(m.Header); err != nil {
		return err
	}
	if err := r.parseBody(&body); err != nil {
		return err
	}
	defer r.release()
	if err := r.stage(); err != nil {
		return err
	}
	return r.commit()
}

func (r *Replica) parseBody(body *wire.Reader) error {
	bounds := deltafile.Bounds{Types: r.mostTypes(), Entities: r.group.Entities.Shared.Living, Index: r.indexLimit(body.Len()), Memory: r.limits.Memory}
	err := r.expander.ParseBody(&r.message, body, bounds)
	switch {
	case err == nil || errors.As(err, new(kindError)):
		return err
	case errors.Is(err, deltafile.ErrBaseline):
		r.expander.Forget()
		fallthrough
	case errors.Is(err, deltafile.ErrNotApplied):
		return failf(ErrGap, "%w; ask for one from Replica.Cursor", err)
	}
	return fmt.Errorf("delta: %w", err)
}

// admit returns an error unless a delta can take the replica forward.
func (r *Replica) admit(h deltafile.Header) error {
	at := r.position()
	switch sameRun := h.Run == at.run; {
	case sameRun && cmp.Or(cmp.Compare(h.To, at.seq), cmp.Compare(h.Stream, at.stream)) <= 0,
		h.Run == r.newest.run && h.Epoch < r.newest.epoch:
		return errStale
	case !sameRun && slices.Contains(r.left, h.Run):
		return errLeft
	case h.From > 0 && (!sameRun || h.Epoch != at.epoch || h.Stream != at.stream || h.From > at.seq):
		return errGap
	}
	return nil
}

func (r *Replica) noticeRewind() {
	r.cursor = r.position()
	if now := r.group.Timeline.Now(); !r.moment.SameEpoch(now) {
		r.moment = now
		r.takeAllocator()
	}
}

// Touched reports whether the delta that the last call of Apply applied gave the
// living entity e, or took from it, the component or tag with that name, or any
// field of it.
func (r *Replica) Touched(e entity.ID, name string) bool {
	if !r.applied || e.IsLocal() || !r.group.Entities.Alive(e) {
		return false
	}
	names := func(s *deltafile.Section) bool { return s.Set.Has(e.Index()) || s.Removed.Has(e.Index()) }
	return slices.ContainsFunc(r.columns, func(h *home) bool { return h.Name == name && names(h.section) }) ||
		slices.ContainsFunc(r.flips, func(f stagedTag) bool { return f.tag != nil && f.tag.Name == name && names(f.Section) })
}

// Close makes the group an authority again. It will not issue a handle that it
// has seen, whether as an entity or inside a value that it holds.
func (r *Replica) Close() {
	if !r.closed {
		r.group.RefuseInWatcher("delta", "close a replica")
		r.noticeRewind()
		r.returnAllocator()
		r.group.Replica = false
		*r = Replica{group: r.group, cursor: r.cursor, closed: true}
	}
}
