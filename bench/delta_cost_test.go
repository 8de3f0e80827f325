package bench_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// BenchmarkDeltaCost does the same work among more and more of something else, so
// the rows of each case should take about the same time.
func BenchmarkDeltaCost(b *testing.B) {
	for _, c := range []struct {
		name  string
		sizes []int
		setUp func(b *testing.B, n int) (step func())
	}{
		{"budgeted update/backlog", []int{10_000, 100_000, 1_000_000}, budgetedUpdate(nil)},
		{"budgeted update with priorities/backlog", []int{20_000, 200_000}, budgetedUpdate(func(entity.ID) float64 { return 1 })},
		{"enter a view/tags", []int{1, 1000, 10_000}, enterAView},
		{"one change/entities", []int{10_000, 1_000_000}, oneChangeAmong(func(g *group.Group, n int) { g.SpawnN(n, sentPosition{}) })},
		{"one change/tags", []int{1000, 10_000}, oneChangeAmong(spawnTagged)},
		{"one change/tables", []int{100, 1000}, oneChangeAmong(spawnTables)},
		{"one change/free handles", []int{100_000, 1_000_000}, oneChangeAmong(freeHandles)},
		{"record one change/free handles", []int{0, 100_000, 1_000_000}, recordOneChange},
		{"apply 20000 entities again/tags", []int{1, 1000, 10_000}, applyAgain},
		{"ShowOnly and Has for 50000/each of", []int{5000, 50_000}, showOnlyAndHas},
	} {
		for _, n := range c.sizes {
			b.Run(fmt.Sprintf("%s=%d", c.name, n), func(b *testing.B) {
				step := c.setUp(b, n)
				for b.Loop() {
					step()
				}
			})
		}
	}
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// capturedView returns a view of all that a source has just captured.
func capturedView(b *testing.B, g *group.Group) (*delta.Source, *delta.View) {
	source := delta.NewSource(g)
	view := delta.NewView(source)
	view.ShowAll()
	_, err := source.Capture()
	require.NoError(b, err)
	return source, view
}

// budgetedUpdate joins again whenever the client has caught up.
func budgetedUpdate(priority func(entity.ID) float64) func(*testing.B, int) func() {
	return func(b *testing.B, n int) func() {
		g, _, _ := newMovers(n, 0)
		source, view := capturedView(b, g)
		budget := delta.NewBudget(view, 1200, priority)
		var acked delta.Cursor
		var data []byte
		return func() {
			_, err := source.Capture()
			check(b, err)
			data, acked, err = budget.AppendEncode(data[:0], acked)
			check(b, err)
			if budget.Deferred() == 0 {
				acked = delta.Cursor{}
			}
		}
	}
}

func spawnTagged(g *group.Group, n int) {
	for i, e := range g.SpawnN(n, sentPosition{}) {
		tags.Named(g, fmt.Sprint(i)).Add(e)
	}
}

type sentMarker[T any] struct{}

func spawnTables(g *group.Group, n int) {
	g.Register(
		member.Define[sentMarker[bool]]("0"), member.Define[sentMarker[int8]]("1"), member.Define[sentMarker[int16]]("2"),
		member.Define[sentMarker[int32]]("3"), member.Define[sentMarker[int64]]("4"), member.Define[sentMarker[uint8]]("5"),
		member.Define[sentMarker[uint16]]("6"), member.Define[sentMarker[uint32]]("7"), member.Define[sentMarker[uint64]]("8"),
		member.Define[sentMarker[string]]("9"), member.Define[sentMarker[any]]("in every table"),
	)
	markers := []any{
		sentMarker[bool]{}, sentMarker[int8]{}, sentMarker[int16]{}, sentMarker[int32]{}, sentMarker[int64]{},
		sentMarker[uint8]{}, sentMarker[uint16]{}, sentMarker[uint32]{}, sentMarker[uint64]{}, sentMarker[string]{},
	}
	for table := range n {
		components := []any{sentMarker[any]{}}
		for i, marker := range markers {
			if table>>i&1 != 0 {
				components = append(components, marker)
			}
		}
		g.Spawn(components...)
	}
}

func freeHandles(g *group.Group, n int) { g.DespawnAll(g.SpawnN(n)) }

func enterAView(b *testing.B, n int) func() {
	g, seen, _ := newMovers(200, 0)
	spawnTagged(g, n)
	source, view := capturedView(b, g)
	view.ShowOnly(slices.Values(seen))
	var acked delta.Cursor
	var data []byte
	step := func() {
		view.Hide(seen[g.Tick()%2])
		g.Step()
		view.Show(seen[g.Tick()%2])
		_, err := source.Capture()
		check(b, err)
		data, acked, err = view.AppendEncode(data[:0], acked)
		check(b, err)
	}
	step()
	return step
}

// oneChangeAmong captures, encodes and applies a write, a birth and a death.
func oneChangeAmong(fill func(*group.Group, int)) func(*testing.B, int) func() {
	return func(b *testing.B, n int) func() {
		g, client := newSentGroup(), newSentGroup()
		hero, bullet := g.Spawn(sentPosition{}), g.Spawn(sentPosition{})
		fill(g, n)
		fill(client, min(n, 1))
		source, replica := delta.NewSource(g), delta.NewReplica(client, delta.Limits{Tags: 1 << 20})
		var data []byte
		step := func() {
			group.Mut[sentPosition](g, hero).X++
			g.Despawn(bullet)
			bullet = g.Spawn(sentPosition{})
			var err error
			data, _, err = source.AppendSince(data[:0], replica.Cursor())
			check(b, err)
			check(b, replica.Apply(data))
		}
		step()
		return step
	}
}

func recordOneChange(b *testing.B, n int) func() {
	g := newSentGroup()
	hero := g.Spawn(sentPosition{})
	freeHandles(g, n)
	recorder, err := snapshot.NewRecorder(io.Discard, g)
	require.NoError(b, err)
	return func() {
		group.Mut[sentPosition](g, hero).X++
		check(b, recorder.Record(""))
	}
}

func applyAgain(b *testing.B, n int) func() {
	g, _, _ := newMovers(20_000-n, 0)
	spawnTagged(g, n)
	source, replica := delta.NewSource(g), delta.NewReplica(newSentGroup(), delta.Limits{Tags: 1 << 20})
	step := func() {
		data, _, err := source.Since(delta.Cursor{})
		check(b, err)
		check(b, replica.Apply(data))
	}
	step()
	return step
}

func showOnlyAndHas(b *testing.B, n int) func() {
	g, entities, _ := newMovers(n, 0)
	_, view := capturedView(b, g)
	return func() {
		for range 50_000 / n {
			view.ShowOnly(slices.Values(entities))
			if slices.ContainsFunc(entities, func(e entity.ID) bool { return !view.Has(e) }) {
				b.Fatal("an entity is missing")
			}
		}
	}
}

// BenchmarkDeltaJoin has 100 clients with views of their own join 100,000 entities at once.
func BenchmarkDeltaJoin(b *testing.B) {
	for _, budget := range []int{0, 1200} {
		b.Run(fmt.Sprint("budget=", budget), func(b *testing.B) {
			g, _, _ := newMovers(100_000, 0)
			source, _ := capturedView(b, g)
			b.ReportAllocs()
			for b.Loop() {
				var clients []any
				for range 100 {
					view := delta.NewView(source)
					view.ShowAll()
					encode := view.AppendEncode
					if budget > 0 {
						encode = delta.NewBudget(view, budget, nil).AppendEncode
					}
					data, _, err := encode(nil, delta.Cursor{})
					check(b, err)
					clients = append(clients, encode, data)
				}
				runtime.KeepAlive(clients)
			}
		})
	}
}
