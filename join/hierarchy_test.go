package join_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type inheriting = join.Query3[join.Read[Position], join.Parent[Position], join.Ancestor[Label]]

// woods is a hierarchy under random edits, with answers that are found the slow way.
type woods struct {
	*rand.Rand
	g      *group.Group
	all    []entity.ID // the dead too
	chosen *tags.Set
	cycles bool
	tops   map[entity.ID]bool // that wrote or lost a position or a parent
}

func (w *woods) any() entity.ID { return w.all[w.IntN(len(w.all))] }

func (w *woods) spawn(parent entity.ID) entity.ID {
	e := w.g.Spawn(Position{X: w.Float64()}, group.ChildOf{Parent: parent})
	w.all, w.tops[e] = append(w.all, e), true
	return e
}

// line returns e and its ancestors, and whether they end in a cycle.
func (w *woods) line(e entity.ID) (line []entity.ID, cycle bool) {
	for !e.IsZero() && !slices.Contains(line, e) {
		link, _ := group.Get[group.ChildOf](w.g, e)
		line, e = append(line, e), link.Parent
	}
	return line, !e.IsZero()
}

func (w *woods) edit() {
	g, e, top := w.g, w.any(), false
	switch w.IntN(12) {
	case 0:
		w.spawn(e)
	case 1:
		top = group.Has[Position](g, e) || group.Has[group.ChildOf](g, e)
		g.Despawn(e)
	case 2, 3, 4:
		parent := w.any()
		if above, _ := w.line(parent); w.cycles || !slices.Contains(above, e) {
			top = group.Set(g, e, group.ChildOf{Parent: parent})
		}
	case 5:
		top = group.Remove[group.ChildOf](g, e)
	case 6:
		top = group.Set(g, e, Position{X: w.Float64()})
	case 7:
		top = group.Remove[Position](g, e)
	case 8:
		group.Set(g, e, Velocity{})
	case 9:
		group.Set(g, e, Label{e.String()})
	case 10:
		group.Remove[Label](g, e)
	case 11:
		if !w.chosen.Add(e) {
			w.chosen.Remove(e)
		}
	}
	w.tops[e] = w.tops[e] || top
}

// check fails unless q yields the wanted entities by depth and then in their order, with the right elements.
func (w *woods) check(t *testing.T, q *inheriting, chunked bool, want []entity.ID) {
	var got []entity.ID
	see := func(e entity.ID, parent *join.Parent[Position], ancestor *join.Ancestor[Label]) {
		line, cycle := w.line(e)
		if !cycle {
			got = append(got, e)
			link, _ := group.Get[group.ChildOf](w.g, e)
			holder := slices.IndexFunc(line[1:], func(a entity.ID) bool { return group.Has[Label](w.g, a) })
			line[0] = entity.ID{}
			if fmt.Sprint(group.Get[Position](w.g, link.Parent)) != fmt.Sprint(parent.Get()) ||
				fmt.Sprint(group.Get[Label](w.g, line[holder+1])) != fmt.Sprint(ancestor.Get()) {
				t.Fatalf("wrong elements for %v", e)
			}
		}
	}
	count, seen := q.Count(), 0
	if chunked {
		for ids, chunk := range q.Chunks() {
			_, parents, ancestors := chunk.Get()
			for i, e := range ids {
				seen++
				see(e, pointerTo(parents, i), pointerTo(ancestors, i))
			}
		}
	} else {
		for e, row := range q.All() {
			_, parent, ancestor := row.Get()
			seen++
			see(e, parent, ancestor)
		}
	}
	require.Equal(t, len(want), count)
	require.Equal(t, len(want), seen)

	depths := map[entity.ID]int{}
	want = slices.DeleteFunc(slices.Clone(want), func(e entity.ID) bool {
		line, cycle := w.line(e)
		depths[e] = len(line)
		return cycle
	})
	slices.SortStableFunc(want, func(a, b entity.ID) int { return depths[a] - depths[b] })
	require.True(t, slices.Equal(want, got), "got %v, want %v", got, want)
}

func pointerTo[T any](s []T, i int) *T {
	if s == nil {
		return nil
	}
	return &s[i]
}

func TestAHierarchyIsFollowedThroughRandomEdits(t *testing.T) {
	for seed := range uint64(8) {
		g := newGame()
		w := &woods{Rand: rand.New(rand.NewPCG(seed, 0)), g: g, chosen: tags.Named(g, "chosen"), cycles: seed%4 == 3, tops: map[entity.ID]bool{}}
		open := func(filters ...join.Filter) *inheriting {
			return join.New3[join.Read[Position], join.Parent[Position], join.Ancestor[Label]](g, append(filters, join.ParentsFirst())...)
		}
		plain, rare, sorted, changed := open(), open(join.Tagged(w.chosen)), open(join.ByHandle()), open(join.SelfOrAncestorChanged[Position]())
		last := w.spawn(entity.ID{})
		for i := range 120 {
			if seed%2 == 1 && i < 90 { // deeper than a plan keeps levels for
				last = w.spawn(last)
			} else {
				w.spawn(w.any())
			}
		}
		checkpoints := snapshot.NewCheckpoints(g, 2)
		for round := range 40 {
			all, chunked := matching(g, join.With[Position]()), w.IntN(2) == 0
			below := slices.DeleteFunc(slices.Clone(all), func(e entity.ID) bool {
				line, _ := w.line(e)
				return !slices.ContainsFunc(line, func(a entity.ID) bool { return w.tops[a] })
			})
			for _, e := range all {
				_, found := changed.Lookup(e)
				require.Equal(t, slices.Contains(below, e), found)
			}
			w.check(t, changed, chunked, below)
			clear(w.tops)
			check := func() {
				all := matching(g, join.With[Position]())
				w.check(t, plain, chunked, all)
				w.check(t, rare, chunked, matching(g, join.With[Position](), join.Tagged(w.chosen)))
				w.check(t, sorted, chunked, slices.SortedFunc(slices.Values(all), entity.Compare))
			}
			check()
			if round%10 == 9 {
				require.NoError(t, checkpoints.Take())
				known := len(w.all)
				for range 10 {
					w.edit()
				}
				check()
				require.NoError(t, checkpoints.Restore(g.Tick()))
				w.all = w.all[:known]
				check()
				g.Compact()
				idsOf(changed.All())
				clear(w.tops)
			}
			for range w.IntN(6) {
				w.edit()
			}
		}
	}
}

func TestAValueIsHandedDownALongChainThatWasSpawnedBackwards(t *testing.T) {
	const length = 50_000
	g := newGame()
	chain := g.SpawnN(length, Position{})
	for i, e := range chain[:length-1] {
		group.Set(g, e, group.ChildOf{Parent: chain[i+1]})
	}
	group.Set(g, chain[length-1], Velocity{X: 1})
	q := join.New3[Position, join.Parent[Position], join.Ancestor[Velocity]](g, join.ParentsFirst())
	q.Parallel(func(_ []entity.ID, chunk join.Chunk3[Position, join.Parent[Position], join.Ancestor[Velocity]]) {
		pos, parents, steps := chunk.Get()
		for i := range parents {
			pos[i].X = parents[i].Peek().X + steps[i].Peek().X
		}
	})
	assert.Equal(t, Position{X: length - 1}, *group.Mut[Position](g, chain[0]))
}

func TestAParentThatALoopWritesCountsFromTheNextRun(t *testing.T) {
	g := newGame()
	a := g.Spawn(Position{})
	b := g.Spawn(Position{}, group.ChildOf{Parent: a})
	c := g.Spawn(Position{}, group.ChildOf{Parent: b})
	q := join.New1[join.Read[Position]](g, join.ParentsFirst())
	var seen []entity.ID
	for e := range q.All() {
		group.Set(g, c, group.ChildOf{Parent: a})
		group.Set(g, b, group.ChildOf{Parent: c})
		seen = append(seen, e)
	}
	assert.Equal(t, []entity.ID{a, b, c}, seen)
	assert.Equal(t, []entity.ID{a, c, b}, idsOf(q.All()))
	assert.Contains(t, panicOf(func() {
		for range q.All() {
			group.Set(g, b, group.ChildOf{Parent: a})
			q.Count()
		}
	}), "use a second query")
}

func TestALoopCannotSpawnIntoATableOfParentsThatItReads(t *testing.T) {
	g := newGame()
	g.SpawnN(2, Position{}, group.ChildOf{Parent: g.Spawn(Velocity{})})
	assert.Contains(t, panicOf(func() {
		for range join.New2[Position, join.Parent[Velocity]](g).All() {
			g.SpawnN(100, Velocity{})
		}
	}), "group.Commands")
}

func TestWideRowsAndLookupsReadTheParentToo(t *testing.T) {
	g := newGame()
	root := g.Spawn(Label{"root"}, Position{X: 7})
	child := g.Spawn(Position{}, group.ChildOf{Parent: root})
	q := join.New5[Position, join.Maybe[Velocity], join.Maybe[Label], join.Parent[Position], join.Ancestor[Label]](g, join.With[group.ChildOf]())
	type wide = join.Row5[Position, join.Maybe[Velocity], join.Maybe[Label], join.Parent[Position], join.Ancestor[Label]]
	looked, _ := q.Lookup(child)
	rows := map[string]wide{"looked up": looked}
	for _, looped := range q.All() {
		rows["looped"] = looped
	}
	for _, row := range rows {
		_, vel, label, parent, ancestor := row.Get()
		assert.Nil(t, vel.Peek())
		assert.Nil(t, label.Peek())
		assert.Equal(t, Position{X: 7}, *parent.Peek())
		assert.Equal(t, Label{"root"}, *ancestor.Peek())
	}
	assert.Len(t, rows, 2)
}
