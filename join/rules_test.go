package join_test

import (
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

func idsOf[R any](rows iter.Seq2[entity.ID, R]) (ids []entity.ID) {
	for e := range rows {
		ids = append(ids, e)
	}
	return ids
}

func matching(g *group.Group, filters ...join.Filter) []entity.ID {
	return slices.Collect(join.New0(g, filters...).All())
}

// panicOf returns what do panics with, or "".
func panicOf(do func()) (message string) {
	defer func() {
		if failure := recover(); failure != nil {
			message = fmt.Sprint(failure)
		}
	}()
	do()
	return ""
}

func TestABadQueryIsRefused(t *testing.T) {
	g := newGame()
	for pattern, build := range map[string]func(){
		`Position \(core\) and .*Label \(ui\).*join.Read`: func() { join.New2[Position, Label](g) },
		`Label \(ui\) and .*Position \(core\)`:            func() { join.New2[join.MaybeMut[Label], Position](g) },
		`Position is an element twice`:                    func() { join.New2[Position, join.Read[Position]](g) },
		`is a pointer`:                                    func() { join.New1[*Position](g) },
		`Position\] is a pointer`:                         func() { join.New1[*join.Read[Position]](g) },
		`int is not a component`:                          func() { join.New1[join.Read[int]](g) },
		`entity.ID is not a component`:                    func() { join.New0(g, join.With[entity.ID]()) },
		`only once`:                                       func() { join.New1[join.Maybe[join.Read[Position]]](g) },
		`only a query's elements`:                         func() { join.New0(g, join.Changed[join.Read[Position]]()) },
		`zero value`:                                      func() { join.New0(g, join.Filter{}) },
		`another group`:                                   func() { join.New0(g, join.Tagged(tags.Named(newGame(), "boss"))) },
		`not an interface`:                                func() { join.Implementing[Position](g) },
	} {
		assert.Regexp(t, pattern, panicOf(build))
	}
}

func TestAWrittenTypeThatLandsInASecondWorldIsRefusedThen(t *testing.T) {
	g := newGame()
	q := join.New2[Position, Health](g)
	assert.Zero(t, q.Count())
	g.Spawn(Position{}, Health{})
	for range 2 {
		assert.Regexp(t, `Position \(core\) and .*Health \(game\)`, panicOf(func() { q.Count() }))
	}
}

func TestAnotherMembersTypeIsNotRegisteredAgain(t *testing.T) {
	g := newGame()
	schema, e := g.Schema(), g.Spawn(Position{}, Label{})
	assert.Equal(t, []entity.ID{e}, idsOf(join.New2[Position, join.Maybe[Label]](g, join.With[Label](), join.Without[Health]()).All()))
	assert.Equal(t, schema, g.Schema())
}

func TestOptionalElementsDoNotDecideWhatMatches(t *testing.T) {
	g := newGame()
	bare, healthy := g.Spawn(), g.Spawn(Health{3})
	q := join.New2[join.Maybe[Position], Health](g)
	assert.Equal(t, []entity.ID{healthy}, idsOf(q.All()))
	for _, chunk := range q.Chunks() {
		positions, health := chunk.Get()
		assert.Nil(t, positions)
		assert.Equal(t, []Health{{3}}, health)
	}
	assert.Equal(t, []entity.ID{bare, healthy}, idsOf(join.New1[join.Maybe[Health]](g).All()))
}

func TestTheWrittenWorldDrivesElseTheFirstRequired(t *testing.T) {
	g := newGame()
	a, b := g.Spawn(Position{}), g.Spawn(Position{}, Label{})
	group.Set(g, a, Label{})
	inCore, inUI := []entity.ID{a, b}, []entity.ID{b, a}
	assert.Equal(t, inCore, idsOf(join.New2[join.Read[Label], Position](g).All()))
	assert.Equal(t, inUI, idsOf(join.New2[join.Read[Position], Label](g).All()))
	assert.Equal(t, inUI, idsOf(join.New2[join.Read[Label], join.Read[Position]](g).All()))
	assert.Equal(t, inCore, idsOf(join.New2[join.Maybe[Label], join.Read[Position]](g).All()))
}

func TestOrderDoesNotDependOnHistoryOrRegistration(t *testing.T) {
	plain, busy := newGame(), group.New()
	busy.AddWorld("core", member.NewRegistry(member.Define[Velocity]("velocity"), member.Define[Position]("position")))
	busy.Despawn(busy.SpawnLocal(Position{}))
	group.Set(busy, busy.Spawn(Position{}), Velocity{})
	plain.Spawn(Position{}, Velocity{})
	for _, g := range []*group.Group{plain, busy} {
		g.Spawn(Position{})
		assert.Equal(t, "[1v1 0v1]", fmt.Sprint(matching(g, join.With[Position]())))
	}
}

type nth[T any] struct{ N int }

func TestEightElementsKeepTheirPlaces(t *testing.T) {
	g := newGame()
	for i := range 300 {
		e := g.Spawn(nth[int8]{1}, nth[int16]{2}, nth[int32]{3}, nth[int64]{4}, nth[int]{5}, nth[uint]{6}, nth[bool]{i})
		if i%3 > 0 {
			group.Set(g, e, Position{X: float64(i)})
		}
	}
	q := join.New8[nth[int8], nth[int16], nth[int32], nth[int64], nth[int], nth[uint], nth[bool], join.Read[Position]](g)
	var checks []func() // rows stay valid after their turn
	for e, row := range q.All() {
		check := func() {
			a, b, c, d, f, h, i, pos := row.Get()
			require.Equal(t, []int{1, 2, 3, 4, 5, 6, int(e.Index()), int(e.Index())}, []int{a.N, b.N, c.N, d.N, f.N, h.N, i.N, int(pos.Get().X)})
		}
		check()
		checks = append(checks, check)
	}
	require.Len(t, checks, 200)
	for _, check := range checks {
		check()
	}
}

func TestOrderingsAndValueFiltersCombine(t *testing.T) {
	g := newGame()
	a, b := g.Spawn(Health{2}, Label{"x"}, Position{}), g.Spawn(Health{1}, Label{"y"})
	c, d := g.Spawn(Health{2}, Label{"x"}), g.Spawn(Health{5}, Label{"x"}, Position{})
	weakest := join.OrderBy(func(x, y Health) int { return x.Points - y.Points })
	assert.Equal(t, []entity.ID{b, a, c, d}, matching(g, weakest, join.ByHandle()))
	assert.Equal(t, []entity.ID{a, c}, matching(g, join.Equal(Label{"x"}), join.Where(func(h Health) bool { return h.Points < 5 }), join.ByHandle()))
}

type (
	sword   struct{ Damage int }
	shield  struct{ Block int }
	sized   interface{ Size() int }
	growing interface{ Grow() }
)

func (s sword) Size() int  { return s.Damage }
func (s shield) Size() int { return s.Block }
func (s *sword) Grow()     { s.Damage++ }

func TestImplementingVisitsEveryComponentOfAnInterface(t *testing.T) {
	g := newGame()
	g.AddWorld("armoury", member.NewRegistry(member.Define[sword]("a_sword")))
	all, changed := join.Implementing[sized](g), join.New0(g, join.Changed[sword]())
	g.Spawn(sword{1}, shield{2}, Position{})
	g.Spawn(sword{3})
	require.Len(t, slices.Collect(changed.All()), 2)

	var visits []string
	for e, item := range all {
		visits = append(visits, fmt.Sprint(e, item.Size()))
	}
	assert.Equal(t, []string{"0v1 1", "1v1 3", "0v1 2"}, visits)
	assert.Zero(t, changed.Count())

	for e, item := range join.Implementing[growing](g) {
		item.Grow()
		tags.Named(g, "grown").Add(e)
	}
	assert.Equal(t, 2, changed.Count())
	assert.Len(t, matching(g, join.Equal(sword{4})), 1)
}

func TestParallelPassesOnAPanic(t *testing.T) {
	g := newGame()
	g.SpawnN(200_000, Position{})
	q := join.New1[Position](g)
	assert.PanicsWithValue(t, "late", func() {
		q.Parallel(func(ids []entity.ID, _ join.Chunk1[Position]) {
			if slices.ContainsFunc(ids, func(e entity.ID) bool { return e.Index() == 150_000 }) {
				panic("late")
			}
		})
	})
	var rows atomic.Int64
	q.Parallel(func(ids []entity.ID, _ join.Chunk1[Position]) { rows.Add(int64(len(ids))) })
	assert.EqualValues(t, 200_000, rows.Load())
}

func TestReadersAndDisjointWritersRunAtOnce(t *testing.T) {
	g := newGame()
	root, boss := g.Spawn(), tags.Named(g, "boss")
	units := g.SpawnN(2000, Position{}, Velocity{}, Label{}, Health{1}, group.ChildOf{Parent: root})
	boss.Add(units[5])
	events.Send(g, 1)
	resources.Insert(g, Health{})
	byText := group.NewIndex(g, func(l Label) string { return l.Text })
	moved := join.New0(g, join.Changed[Position](), join.Changed[Velocity]())
	require.Len(t, slices.Collect(moved.All()), 2000)

	positions, velocities := join.New2[Position, join.Read[Label]](g), join.New2[Velocity, join.Read[Health]](g)
	jobs := []func(){
		func() { assert.Len(t, idsOf(positions.All()), 2000) },
		func() { velocities.Parallel(func([]entity.ID, join.Chunk2[Velocity, join.Read[Health]]) {}) },
	}
	for range 3 {
		changed := join.New2[join.Read[Health], join.Maybe[Label]](g, join.Changed[Label]())
		rare, commands := join.New1[join.Read[Label]](g, join.Tagged(boss)), group.NewCommands(g)
		jobs = append(jobs, func() {
			assert.Len(t, idsOf(changed.All()), 2000)
			assert.Equal(t, units[5:6], idsOf(rare.All()))
			assert.Equal(t, units, g.Children(root))
			assert.Equal(t, units, byText.Find(""))
			assert.False(t, group.Has[sword](g, root) || boss.Has(root))
			assert.Equal(t, []int{1}, events.Consume(g, new(events.Cursor[int])))
			assert.Equal(t, 2001, g.Stats().Entities)
			_, present := resources.Get[Health](g)
			_, err := g.GetCBOR(units[0], "label")
			assert.True(t, present && err == nil)
			group.QueueSet(commands, root, shield{})
		})
	}
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(job)
	}
	running.Wait()
	assert.Equal(t, 2000, moved.Count())
}
