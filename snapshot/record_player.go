package snapshot

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// ErrTorn means that a recording ends inside a record, as after a crash. The
// records before it are good.
var ErrTorn = deltafile.ErrTorn

// Label says when a record was made.
type Label struct {
	Tick  uint64
	Phase string
}

// Player replays a recording into a group, record by record. Until it is closed
// the group is a replica, as delta.Replica describes. To go back, make a new one.
// What watchers do to shared entities and declared resources in answer is dropped.
type Player struct {
	group   *store.Group // nil once closed
	replica *delta.Replica
	cursor  delta.Cursor // of the last record that was applied
	handles handle.Range // the recorded game's allocator then
	loads   uint64       // and Timeline.Epoch
	index   int          // the highest allowed
	records deltafile.RecordReader
	next    deltafile.Record
	peeked  bool
	played  int
}

// NewPlayer loads the snapshot at the start of a recording into g, or returns an
// error and changes nothing. Older types are adapted and dropped in the records as
// they are in the snapshot. A plain snapshot is a recording with no records.
// It panics if g is a replica already.
func NewPlayer(r io.Reader, g *group.Group, opts ...LoadOption) (*Player, error) {
	if store.Open(g).Replica {
		panic("snapshot: the group is a replica already; close its Player or delta.Replica first")
	}
	config := newLoadConfig(opts)
	config.wantCursor = true
	cursor, err := load(r, store.Open(g), config, store.Replaying)
	if err != nil {
		return nil, err
	}
	var names [3][]string
	for t := range config.dropped {
		names[t.role] = append(names[t.role], t.name)
	}
	dropped := delta.Dropped{Components: names[store.AsComponent], Resources: names[store.AsResource], Tags: names[store.AsTag]}
	limits := replayLimits(config.limits)
	handles := sharedHandles(g) // before the replica empties the free list
	return &Player{
		group: store.Open(g), cursor: cursor, handles: handles, loads: store.Open(g).Timeline.Epoch(), index: config.limits.Index,
		replica: delta.NewReplica(g, delta.StartAt(cursor), delta.ForReplay(dropped), limits),
		records: deltafile.RecordReader{In: bufio.NewReader(r), Limit: config.limits.Bytes},
	}, nil
}

// Peek returns the label of the next record without applying it, or io.EOF.
func (p *Player) Peek() (Label, error) {
	if !p.peeked {
		var err error
		if p.next, err = p.records.Next(); err != nil {
			return Label{}, p.explain(err)
		}
		p.peeked = true
	}
	return Label{p.next.Tick, p.next.Phase}, nil
}

// Next applies one record and returns its label, or io.EOF at the end. After any
// error, such as [ErrTorn], the group is as the last whole record left it.
func (p *Player) Next() (Label, error) {
	label, err := p.Peek()
	if err != nil {
		return label, err
	}
	if err := p.next.Check(&p.handles, p.index); err != nil {
		return label, p.explain(err)
	}
	if err := p.replica.Apply(p.next.Delta); err != nil {
		return label, p.explain(err)
	}
	p.next.Apply(&p.handles)
	p.cursor, p.loads, p.peeked = p.replica.Cursor(), p.group.Timeline.Epoch(), false
	p.played++
	return label, nil
}

// PlayTo applies records until the next is labelled with a later tick, or there is none.
func (p *Player) PlayTo(tick uint64) error {
	for {
		label, err := p.Peek()
		if errors.Is(err, io.EOF) || err == nil && label.Tick > tick {
			return nil
		}
		if _, err := p.Next(); err != nil {
			return err
		}
	}
}

// Touched reports whether the record that was applied last added, changed or
// removed the component or tag with that name on the living entity e.
func (p *Player) Touched(e entity.ID, name string) bool { return p.replica.Touched(e, name) }

// Close makes the group an authority again, so that the game can go on from here.
// It issues the handles that the recorded game would have issued next, but its rows
// may be in another order.
//
// If the group was loaded or rewound meanwhile, or the recorded handles contradict
// its entities, it only avoids the handles that it has seen.
func (p *Player) Close() {
	if p.group == nil {
		return
	}
	intact := p.loads == p.group.Timeline.Epoch() && p.replica.Cursor() == p.cursor
	p.replica.Close()
	if a := &p.group.Entities; intact && deltafile.Fits(&p.handles, a.Generations.Shared) {
		p.group.Install(&store.Batch{Shared: &p.handles})
	}
	p.group = nil
}

func (p *Player) explain(err error) error {
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	return public(fmt.Errorf("record %d: %w", p.played+1, fromDelta(err)))
}

// Replay plays all of a recording into g, so that the game can go on from its end.
// If the error is [ErrTorn], it can go on from the last whole record.
func Replay(r io.Reader, g *group.Group, opts ...LoadOption) error {
	p, err := NewPlayer(r, g, opts...)
	if err != nil {
		return err
	}
	defer p.Close()
	defer p.group.KeepEvents()() // the recording has what came of those that watchers send
	return p.PlayTo(math.MaxUint64)
}
