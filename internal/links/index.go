package links

import (
	"math"
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

// Index lists the sources of each target, dead ones included, by rank and then by
// handle. It learns of writes from their stamps and of losses from Group.Moves, so it
// needs no observer. Readers may share it.
type Index struct {
	group     *store.Group
	component *store.Component
	link      *store.Link
	rank      *store.Component // nil if sources are in handle order

	lock     sync.Mutex  // held by Sync
	position store.Stamp // 0 while nothing is filed
	moves    uint64      // position in Group.Moves
	version  uint64      // Group.Version at the last Sync
	edits    uint64      // counts changes to rosters, for the walks in progress

	filings handle.Array[filing]      // by source
	targets map[entity.ID][]entity.ID // by source, its targets in handle order; only if link.Many
	rosters map[entity.ID]*roster     // by target; none is empty
	spare   []*roster
	scratch []entity.ID
}

// filing is what the rosters know of one source.
type filing struct {
	entry
	target entity.ID // unless link.Many
}

// unranked puts the sources that have no rank after all others.
const unranked = math.MaxInt64

const mostSpareRosters = 1024

func newIndex(g *store.Group, c, rank *store.Component) *Index {
	x := &Index{group: g, component: c, link: c.Link, rank: rank}
	g.Track(c, false)
	if rank != nil {
		g.Track(rank, false)
	}
	store.AddCache(g, x, (*Index).reset)
	return x
}

func (x *Index) reset() {
	x.position, x.filings = 0, handle.Array[filing]{}
	x.targets, x.rosters, x.spare, x.scratch = nil, nil, nil, nil
	x.edits++
}

// Sync brings the index up to date, in time that follows the changes since it last did.
func (x *Index) Sync() {
	x.lock.Lock()
	defer x.lock.Unlock()
	if x.position == 0 {
		x.start()
	}
	if x.version != x.group.Version {
		x.noticeLosses()
	}
	written := x.fileWritten(x.component)
	if x.rank != nil && x.fileWritten(x.rank) {
		written = true
	}
	if written || x.position == 0 {
		x.position = x.group.Clock.Advance()
		x.component.MarkRead(x.position)
		if x.rank != nil {
			x.rank.MarkRead(x.position)
		}
	}
}

func (x *Index) start() {
	x.targets, x.rosters = map[entity.ID][]entity.ID{}, map[entity.ID]*roster{}
	x.moves, x.version = x.group.Moves.End(), x.group.Version
}

func (x *Index) noticeLosses() {
	moved, known := x.group.Moves.Since(x.moves)
	switch {
	case x.component.World.Version <= x.version && (x.rank == nil || x.rank.World.Version <= x.version):
	case known:
		for _, e := range moved {
			if f := x.filings.At(e); f != nil {
				x.review(f)
			}
		}
	default:
		for _, filings := range [...][]filing{x.filings.Shared, x.filings.Local} {
			for i := range filings {
				x.review(&filings[i])
			}
		}
	}
	x.moves, x.version = x.group.Moves.End(), x.group.Version
}

// review follows a source's loss of its links or of its rank.
func (x *Index) review(f *filing) {
	switch {
	case f.source.IsZero():
	case x.component.Pointer(f.source) == nil:
		x.unfile(f)
	case x.rank != nil:
		x.file(f.source)
	}
}

// fileWritten files the entities whose c was written, and reports whether there may have been any.
func (x *Index) fileWritten(c *store.Component) (written bool) {
	for column := range c.WrittenSince(x.position) {
		written = true
		for lo, hi := range column.Written.Since(x.position, column.Table.Len()) {
			for _, e := range column.Table.Entities[lo:hi] {
				x.file(e)
			}
		}
	}
	return written
}

func (x *Index) file(source entity.ID) {
	value := x.component.Pointer(source)
	if value == nil {
		return
	}
	f, now := x.filings.Reach(source), filing{entry: x.entryOf(source)}
	if !x.link.Many {
		now.target = x.link.Target(value, 0)
	}
	if *f != now {
		x.unfile(f)
		*f = now
		x.enrol(now.target, now.entry)
	}
	if x.link.Many {
		x.scratch = x.scratch[:0]
		for i := range x.link.Len(value) {
			x.scratch = append(x.scratch, x.link.Target(value, i))
		}
		slices.SortFunc(x.scratch, entity.Compare)
		x.relist(now.entry, slices.Compact(x.scratch))
	}
}

func (x *Index) entryOf(source entity.ID) entry {
	if x.rank != nil {
		if rank := x.rank.Pointer(source); rank != nil {
			return entry{*(*int64)(rank), source}
		}
	}
	return entry{unranked, source}
}

func (x *Index) unfile(f *filing) {
	if x.link.Many {
		x.relist(f.entry, nil)
	} else {
		x.strike(f.target, f.entry)
	}
	*f = filing{}
}

// relist has a source listed under exactly the given targets, which are in handle order.
func (x *Index) relist(e entry, targets []entity.ID) {
	old := x.targets[e.source]
	for was, is := old, targets; len(was)+len(is) > 0; {
		switch {
		case len(is) == 0 || len(was) > 0 && entity.Compare(was[0], is[0]) < 0:
			x.strike(was[0], e)
			was = was[1:]
		case len(was) == 0 || was[0] != is[0]:
			x.enrol(is[0], e)
			is = is[1:]
		default:
			was, is = was[1:], is[1:]
		}
	}
	if len(targets) == 0 {
		delete(x.targets, e.source)
	} else {
		x.targets[e.source] = append(old[:0], targets...)
	}
}

func (x *Index) enrol(target entity.ID, e entry) {
	if target.IsZero() {
		return
	}
	r := x.rosters[target]
	if r == nil {
		r = x.emptyRoster()
		x.rosters[target] = r
	}
	r.add(e)
	x.edits++
}

func (x *Index) emptyRoster() *roster {
	if len(x.spare) == 0 {
		return newRoster()
	}
	r := x.spare[len(x.spare)-1]
	x.spare = x.spare[:len(x.spare)-1]
	return r
}

func (x *Index) strike(target entity.ID, e entry) {
	if target.IsZero() {
		return
	}
	r := x.rosters[target]
	r.remove(e)
	x.edits++
	if r.count > 0 {
		return
	}
	delete(x.rosters, target)
	if len(x.spare) < mostSpareRosters {
		x.spare = append(x.spare, r)
	}
}
