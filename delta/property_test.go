package delta_test

import (
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

var seeds = flag.Int("seeds", 9, "how many games the property test plays")

// model is a group's sent state as plain text. The zero ID holds the resources.
type model map[entity.ID]string

func text[T any](v T, ok bool) string {
	if !ok {
		return "-"
	}
	return fmt.Sprintf("%#v", v)
}

func digest(v Terrain, ok bool) string {
	return fmt.Sprint(ok, crc32.ChecksumIEEE(v.Tiles[:]), v.Heights[:3])
}

func living(g *group.Group) (entities []entity.ID) {
	for e := range join.New0(g).All() {
		if !e.IsLocal() {
			entities = append(entities, e)
		}
	}
	slices.SortFunc(entities, entity.Compare)
	return entities
}

// sight is the model of a view.
type sight struct {
	all            bool
	levels         map[entity.ID]int // 0 hidden, 1 shown, 2 owned
	privateHealth  bool
	withoutTargets bool
}

func (s *sight) of(g *group.Group) model {
	m := model{{}: text(resources.Get[Score](g)) + text(resources.Get[Weather](g.World("core")))}
	for _, e := range living(g) {
		level, listed := s.levels[e]
		if level == 0 && (listed || !s.all) {
			continue
		}
		health, hasHealth := group.Get[Health](g, e)
		target, hasTarget := group.Get[Target](g, e)
		m[e] = fmt.Sprint(text(group.Get[Position](g, e)), text(group.Get[Bag](g, e)), text(group.Get[Aim](g, e)),
			text(health, hasHealth && (level == 2 || !s.privateHealth)), text(target, hasTarget && !s.withoutTargets),
			digest(group.Get[Terrain](g, e)), group.Has[Frozen](g, e), tags.Of[Boss](g).Has(e), tags.Named(g, "red").Has(e))
	}
	return m
}

func modelOf(g *group.Group) model { return (&sight{all: true}).of(g) }

// mutate makes one random change, from few enough values that they often return.
func mutate(r *rand.Rand, g *group.Group, entities []entity.ID) {
	e, n := entities[r.IntN(len(entities))], r.IntN(3)
	switch r.IntN(23) {
	case 0, 1:
		g.Spawn(Position{X: float32(n)}, Health{Max: 9}, Secret{n})
	case 2:
		g.Despawn(e)
	case 3:
		g.Despawn(e)
		g.Spawn(Position{})
	case 4:
		group.Set(g, e, Position{float32(n), float32(r.IntN(2))})
	case 5:
		group.Set(g, e, Health{int16(n), r.IntN(2) == 0, 9, [3]uint8{1: uint8(r.IntN(2))}})
	case 6:
		group.Set(g, e, Bag{make([]string, n), map[string]int64{fmt.Sprint(n): int64(n)}})
	case 7:
		group.Set(g, e, Target{entities[n]})
	case 8:
		group.Set(g, e, Aim{float32(n) * 3, float64(r.IntN(2)) / 4}) // on the grid or outside it
	case 9:
		_ = group.Remove[Frozen](g, e) || group.Set(g, e, Frozen{})
	case 10:
		_ = group.Remove[Position](g, e) && group.Remove[Bag](g, e)
	case 11:
		_ = group.Remove[Health](g, e) || group.Remove[Aim](g, e)
	case 12:
		_ = tags.Of[Boss](g).Remove(e) || tags.Of[Boss](g).Add(e)
	case 13:
		_ = tags.Named(g, "red").Add(e) || tags.Named(g, "red").Remove(e)
	case 14:
		if resources.Insert(g, Score{int64(n)}); n == 0 {
			resources.Remove[Score](g)
		}
	case 15:
		resources.Insert(g.World("core"), Weather{append(make([]uint8, 30*n), uint8(r.IntN(2)))})
	case 16:
		for other, row := range join.New1[Position](g).All() {
			if row.Get().Y += float32(other.Index() % 2); other == e {
				break
			}
		}
	case 17:
		if h := group.Mut[Health](g, e); h != nil {
			h.Now = int16(n)
		}
	case 18:
		g.Despawn(g.SpawnLocal(Position{}))
	case 19:
		g.Compact()
	case 20:
		terrain, _ := group.Get[Terrain](g, entities[n])
		terrain.Tiles[r.IntN(300)]++
		for i := range terrain.Heights {
			terrain.Heights[i] = 1
		}
		terrain.Heights[r.IntN(3)] = float32(r.IntN(4)) // 0 is outside the grid
		group.Set(g, entities[n], terrain)
	case 21:
		bag, _ := group.Get[Bag](g, entities[n])
		bag.Items = append(slices.Clone(bag.Items[max(0, len(bag.Items)-4):]), fmt.Sprint("a line of some length ", r.IntN(9)))
		group.Set(g, entities[n], bag)
	case 22:
		group.Remove[Terrain](g, e)
	}
}

// drift moves some entities steadily, which format 2 predicts.
func drift(g *group.Group) {
	for e, row := range join.New1[Position](g).All() {
		if e.Index()%3 == 0 {
			row.Get().X += float32(e.Index())
		}
	}
}

// channel loses, repeats and reorders.
type channel[T any] struct{ held []T }

func (c *channel[T]) pass(r *rand.Rand, sent T) (arrived []T) {
	for range []int{0, 1, 1, 2}[r.IntN(4)] {
		c.held = append(c.held, sent)
	}
	c.held = slices.DeleteFunc(c.held, func(item T) bool {
		if r.IntN(3) > 0 {
			return false
		}
		arrived = append(arrived, item)
		return true
	})
	r.Shuffle(len(arrived), func(i, j int) { arrived[i], arrived[j] = arrived[j], arrived[i] })
	return arrived
}

// follower is a client behind two bad channels.
type follower struct {
	name    string
	from    *group.Group
	encode  func(delta.Cursor) ([]byte, delta.Cursor, error)
	sight   *sight
	budget  *delta.Budget
	group   *group.Group
	replica *delta.Replica

	format   int
	forgets  bool // it keeps too few baselines, and is rewound
	acked    delta.Cursor
	down     channel[[]byte]
	up       channel[delta.Cursor]
	order    []delta.Cursor
	states   map[delta.Cursor]model
	complete map[delta.Cursor]delta.Cursor
}

func follow(name string, from *group.Group, s *sight, encode func(delta.Cursor) ([]byte, delta.Cursor, error)) *follower {
	f := &follower{name: name, from: from, sight: s, encode: encode, group: newGame()}
	f.replica, f.states, f.complete = delta.NewReplica(f.group), map[delta.Cursor]model{}, map[delta.Cursor]delta.Cursor{}
	return f
}

func (f *follower) step(t *testing.T, r *rand.Rand) {
	data, next, err := f.encode(f.acked.WithFormat(f.format))
	if errors.Is(err, delta.ErrCursor) {
		f.acked = delta.Cursor{}
		data, next, err = f.encode(f.acked.WithFormat(f.format))
	}
	next = next.WithFormat(1)
	require.NoError(t, err, f.name)
	f.order, f.states[next], f.complete[next] = append(f.order, next), f.sight.of(f.from), next
	if f.budget != nil {
		f.complete[next] = f.budget.Complete().WithFormat(1)
	}
	for _, data := range f.down.pass(r, data) {
		switch err := f.replica.Apply(data); {
		case errors.Is(err, delta.ErrGap) && f.forgets:
			require.NotErrorIs(t, err, deltafile.ErrCheck, "%s used a wrong baseline", f.name)
			f.acked, f.up.held = f.replica.Cursor(), nil
		case !errors.Is(err, delta.ErrStale):
			require.NoError(t, err, f.name)
			f.check(t)
		}
	}
	if f.forgets && r.IntN(20) == 0 {
		f.rewind(t)
	}
	for _, c := range f.up.pass(r, f.replica.Cursor()) {
		if f.acked.Before(c) {
			f.acked = c
		}
	}
}

// rewind undoes a transaction in which the replica applied all that is on its way.
func (f *follower) rewind(t *testing.T) {
	if len(f.order)%2 == 0 {
		f.replica.Mark()
	}
	require.Error(t, snapshot.Transact(f.group, func() error {
		for _, data := range f.down.held {
			_ = f.replica.Apply(data) // some are stale
		}
		return errors.New("undone")
	}))
}

// check requires each entity to be as it was at some cursor from the complete one
// up to the replica's. Without a budget those are the same.
func (f *follower) check(t *testing.T) {
	at, got := f.replica.Cursor().WithFormat(1), modelOf(f.group)
	if f.complete[at] == at {
		require.Equal(t, f.states[at], got, f.name)
		return
	}
	entities := maps.Clone(got)
	maps.Copy(entities, f.states[at])
	for e := range entities {
		_, arrived := got[e]
		require.True(t, !arrived && f.complete[at].IsZero() || slices.ContainsFunc(f.order, func(c delta.Cursor) bool {
			return !c.Before(f.complete[at]) && !at.Before(c) && f.states[c][e] == got[e]
		}), "%s: %v is %q", f.name, e, got[e])
	}
}

func changeView(r *rand.Rand, v *delta.View, s *sight, entities []entity.ID) {
	maps.DeleteFunc(s.levels, func(e entity.ID, _ int) bool { return !slices.Contains(entities, e) })
	switch n := r.IntN(60); n {
	case 0:
		v.ShowAll()
		s.all, s.levels = true, map[entity.ID]int{}
	case 1, 2:
		v.ShowOnly(slices.Values(entities[len(entities)/2:]))
		s.all, s.levels = false, map[entity.ID]int{}
		for _, e := range entities[len(entities)/2:] {
			s.levels[e] = 1
		}
	case 3:
		s.privateHealth = !s.privateHealth
		delta.SetAccess[Health](v, map[bool]delta.Access{true: delta.OwnerOnly}[s.privateHealth])
	case 4:
		s.withoutTargets = !s.withoutTargets
		delta.SetAccess[Target](v, map[bool]delta.Access{true: delta.Hidden}[s.withoutTargets])
	}
	for range r.IntN(6) {
		e, level := entities[r.IntN(len(entities))], r.IntN(3)
		[]func(entity.ID) bool{v.Hide, v.Show, v.Own}[level](e)
		s.levels[e] = level
	}
}

func TestReplicasFollowTheModelUnderLossRepetitionAndReordering(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { simulate(t, rand.New(rand.NewPCG(seed, 1)), min(2, 1+int(seed%3))) })
	}
}

func simulate(t *testing.T, r *rand.Rand, format int) {
	g := newGame()
	for _, e := range g.SpawnN(140, Position{}) { // a few entities over three pages
		if r.IntN(6) > 0 {
			g.Despawn(e)
		}
	}
	source := delta.NewSource(g, delta.History([]int{12, 1024}[r.IntN(2)]), delta.Baselines([]int{4000, 1 << 20, 1 << 20}[r.IntN(3)]))
	view, seen := delta.NewView(source), &sight{levels: map[entity.ID]int{}}
	budget := delta.NewBudget(view, 200+r.IntN(200), func(e entity.ID) float64 { return float64(1 + e.Index()%3) })
	spare := delta.NewBudget(view, 300, nil)
	direct := follow("direct", g, &sight{all: true}, source.Since)
	followers := []*follower{
		direct,
		follow("relayed", direct.group, &sight{all: true}, delta.NewSource(direct.group).Since),
		follow("viewer", g, seen, view.Encode),
		follow("teammate", g, seen, view.Encode),
		follow("budgeted", g, seen, budget.Encode),
		follow("forgetful", g, seen, view.Encode),
		follow("forgetful and budgeted", g, seen, spare.Encode),
	}
	followers[4].budget, followers[6].budget = budget, spare
	for i, f := range followers {
		f.format, f.forgets = format, i >= 5
		if f.forgets {
			f.replica.Close()
			f.replica = delta.NewReplica(f.group, delta.Limits{Baselines: 3000})
		}
	}
	checkpoints, file := snapshot.NewCheckpoints(g, 4), saved(t, g)
	for range 80 {
		entities := living(g)
		for range r.IntN(12) {
			mutate(r, g, entities)
		}
		drift(g)
		g.Step()
		switch held := checkpoints.Ticks(); {
		case r.IntN(60) == 0:
			load(t, g, file)
			clear(seen.levels)
		case r.IntN(12) == 0 && len(held) > 0:
			require.NoError(t, checkpoints.Restore(held[0]))
		default:
			require.NoError(t, checkpoints.Take())
		}
		changeView(r, view, seen, living(g))
		_, err := source.Capture()
		require.NoError(t, err)
		for _, f := range followers {
			f.step(t, r)
		}
		if r.IntN(10) == 0 {
			source.Trim(direct.acked)
		}
	}
	for range 600 {
		if !slices.ContainsFunc(followers, func(f *follower) bool { return !maps.Equal(f.sight.of(g), modelOf(f.group)) }) {
			require.NoError(t, delta.Compare(g, followers[1].group))
			require.NoError(t, view.Compare(followers[4].group))
			return
		}
		for _, f := range followers {
			f.step(t, r)
		}
	}
	t.Fatal("the replicas do not catch up with a source at rest")
}
