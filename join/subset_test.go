package join_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestAnyOfMatchesWhatOneOfItsFiltersDoes(t *testing.T) {
	g, random := newGame(), rand.New(rand.NewPCG(1, 0))
	all, red := g.SpawnN(300), tags.Named(g, "red")
	parts := []join.Filter{
		join.With[Position](), join.With[Velocity](), join.With[Label](), join.With[Health](), join.Tagged(red), join.Tagged(nil),
		join.Changed[Position](), join.Changed[Label](), join.Added[Velocity](), join.Removed[Label](),
	}
	type trial struct{ both, first, second *join.Query0 }
	var trials []trial
	for i, a := range parts {
		for _, b := range parts[:i] {
			for _, others := range [][]join.Filter{nil, {join.With[Position]()}, {join.With[Label](), join.Untagged(red)}} {
				open := func(f join.Filter) *join.Query0 { return join.New0(g, append(slices.Clone(others), f)...) }
				trials = append(trials, trial{open(join.AnyOf(a, join.AnyOf(b))), open(a), open(b)})
			}
		}
	}
	edits := []func(entity.ID){
		func(e entity.ID) { group.Set(g, e, Position{}) },
		func(e entity.ID) { group.Set(g, e, Velocity{}) },
		func(e entity.ID) { group.Set(g, e, Label{}) },
		func(e entity.ID) { group.Set(g, e, Health{}) },
		func(e entity.ID) { group.Remove[Label](g, e) },
		func(e entity.ID) { red.Add(e) },
		func(e entity.ID) { g.Despawn(e); all = append(all, g.Spawn(Position{})) },
	}
	for _, count := range []int{2, 5, 400, 3, 0, 100, 1} {
		for range count {
			edits[random.IntN(len(edits))](all[random.IntN(len(all))])
		}
		for i, trial := range trials {
			want := slices.AppendSeq(slices.Collect(trial.first.All()), trial.second.All())
			slices.SortFunc(want, entity.Compare)
			want = slices.Compact(want)
			looked := slices.DeleteFunc(slices.Clone(all), func(e entity.ID) bool { return !trial.both.Matches(e) })
			slices.SortFunc(looked, entity.Compare)
			require.True(t, slices.Equal(want, looked), "trial %d", i)
			require.Equal(t, len(want), trial.both.Count(), "trial %d", i)
			require.True(t, slices.Equal(want, slices.SortedFunc(trial.both.All(), entity.Compare)), "trial %d", i)
		}
	}
}

func TestAnyOfInOneWorldGoesInItsOrderAndAcrossWorldsByHandle(t *testing.T) {
	g := newGame()
	fast, placed, labelled := g.Spawn(Velocity{}), g.Spawn(Position{}), g.Spawn(Label{})
	assert.Equal(t, []entity.ID{placed, fast}, matching(g, join.AnyOf(join.With[Velocity](), join.With[Position]())))
	assert.Equal(t, []entity.ID{fast, placed, labelled}, matching(g, join.AnyOf(join.With[Label](), join.With[Position](), join.With[Velocity]())))
	assert.Empty(t, matching(g, join.AnyOf()))
	assert.Contains(t, panicOf(func() { matching(g, join.AnyOf(join.Without[Label]())) }), "AnyOf takes only")
}

func TestRemovedAndDespawnedSeeEachLossOnce(t *testing.T) {
	g := newGame()
	all := g.SpawnN(5, Position{}, Velocity{})
	g.Despawn(g.Spawn(Velocity{}))
	lost, dead := reader(g, join.Removed[Velocity]()), reader(g, join.Despawned())
	stopped := join.New1[Position](g, join.Removed[Velocity]())
	assert.Empty(t, lost(), "a loss from before the query was made")

	g.Despawn(all[3])
	stranger := g.Spawn(Position{})
	tags.Named(g, "red").Add(stranger)
	for _, e := range []entity.ID{all[1], all[0], all[2], all[0]} {
		group.Set(g, e, Velocity{})
		group.Remove[Velocity](g, e)
	}
	group.Set(g, all[2], Velocity{})
	g.Step()
	g.Step()
	assert.Equal(t, []entity.ID{all[0], all[1], all[3]}, lost())
	assert.Equal(t, []entity.ID{all[3]}, dead())
	assert.ElementsMatch(t, all[:2], idsOf(stopped.All()))
	assert.Empty(t, slices.Concat(lost(), dead(), idsOf(stopped.All())))

	join.Despawn(join.New0(g, join.With[Velocity]()))
	assert.Equal(t, []entity.ID{all[2], all[4]}, lost())
}

func TestLossesComeByEveryWayIn(t *testing.T) {
	for way, bring := range map[string]func(g *group.Group, populate func()) error{
		"restore": func(g *group.Group, populate func()) error {
			checkpoints := snapshot.NewCheckpoints(g, 2)
			err := checkpoints.Take()
			populate()
			return errors.Join(err, checkpoints.Restore(g.Tick()))
		},
		"load": func(g *group.Group, populate func()) error {
			var file bytes.Buffer
			err := snapshot.Save(&file, g)
			populate()
			return errors.Join(err, snapshot.Load(&file, g))
		},
	} {
		g := newGame()
		kept := g.Spawn(Position{})
		lost, dead := reader(g, join.Removed[Velocity]()), reader(g, join.Despawned())
		var gone entity.ID
		require.NoError(t, bring(g, func() {
			group.Set(g, kept, Velocity{})
			gone = g.Spawn(Velocity{})
		}))
		assert.Equal(t, []entity.ID{kept, gone}, lost(), way)
		assert.Equal(t, []entity.ID{gone}, dead(), way)
	}

	server, client := newGame(), newGame()
	all := server.SpawnN(2, Position{}, Velocity{})
	send, lost := syncing(t, server, client), reader(client, join.Removed[Velocity]())
	send()
	group.Remove[Velocity](server, all[0])
	server.Despawn(all[1])
	send()
	assert.Equal(t, all, lost())
}

func syncing(t *testing.T, server, client *group.Group) (send func()) {
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	return func() {
		server.Step()
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
	}
}

func TestALossInAnotherEpochIsNotBlamedOnAStranger(t *testing.T) {
	other, file := newGame(), new(bytes.Buffer)
	other.Spawn(Position{})
	require.NoError(t, snapshot.Save(file, other))
	g := newGame()
	stopped := join.New1[Position](g, join.Removed[Velocity]())
	group.Remove[Velocity](g, g.Spawn(Position{}, Velocity{}))
	require.NoError(t, snapshot.Load(file, g))
	assert.Zero(t, stopped.Count())
}

func TestARunInsideAWatcherHidesNoLoss(t *testing.T) {
	g := newGame()
	e, lost := g.Spawn(Position{}), reader(g, join.Removed[Position]())
	group.OnRemove(g, func(entity.ID, Position) { assert.Empty(t, lost()) })
	group.Remove[Position](g, e)
	assert.Equal(t, []entity.ID{e}, lost())
}

func TestLossesWaitForASlowQueryAndTakeNoMemoryOnceSeen(t *testing.T) {
	g := newGame()
	quick, slow := join.New0(g, join.Despawned()), join.New0(g, join.Despawned())
	play := func(ticks int, readers ...*join.Query0) {
		for range ticks {
			g.Despawn(g.Spawn())
			g.Step()
			for _, q := range readers {
				q.Single()
			}
		}
	}
	play(2000, quick)
	assert.Len(t, slices.Collect(slow.All()), 2000)
	assert.Zero(t, testing.AllocsPerRun(1, func() { play(10_000, quick, slow) }))
}

func TestRelatedTakesItsTargetWhenItRuns(t *testing.T) {
	g := newGame()
	few, many, none := g.Spawn(), g.Spawn(), g.Spawn()
	crowd, pair := g.SpawnN(200, Position{}, group.ChildOf{Parent: many}), g.SpawnN(2, Position{}, group.ChildOf{Parent: few})
	g.Spawn(group.ChildOf{Parent: few})
	q := join.New1[Position](g, join.Related[group.ChildOf]())
	assert.Contains(t, panicOf(func() { q.Count() }), "q.To(target)")
	assert.Contains(t, panicOf(func() { q.To(few, many) }), "2 targets for 1 Related")
	assert.Zero(t, q.To(none).Count())
	assert.Zero(t, q.To(entity.ID{}).Count())

	for target, want := range map[entity.ID][]entity.ID{few: pair, many: crowd} {
		var seen []entity.ID
		for e := range q.To(target).All() {
			seen = append(seen, e)
			require.Equal(t, pair, idsOf(q.To(few).All()))
		}
		assert.Equal(t, want, seen)
	}
	group.Set(g, crowd[0], group.ChildOf{Parent: few})
	_, found := q.To(few).Lookup(crowd[0])
	_, foundOther := q.Lookup(crowd[1])
	assert.True(t, found && !foundOther)
	assert.Equal(t, 3, join.Despawn(q))
	assert.Equal(t, 199, q.To(many).Count())

	assert.Contains(t, panicOf(func() { join.New0(g, join.Related[Label]()) }), "not a relation")
	assert.Contains(t, panicOf(func() { join.New0(g, join.Along[Label]()) }), "not a relation")
}

func TestAWatchersEditOfRelatedEntitiesKeepsItsTarget(t *testing.T) {
	g := newGame()
	first, second := g.Spawn(), g.Spawn()
	g.Spawn(group.ChildOf{Parent: first})
	spared := g.Spawn(group.ChildOf{Parent: second})
	children := join.New0(g, join.Related[group.ChildOf]())
	group.OnAdd(g, func(entity.ID, Label) {
		join.Despawn(children.To(first))
		children.To(second)
	})
	group.Set(g, first, Label{})
	assert.Equal(t, []entity.ID{spared}, matching(g, join.With[group.ChildOf]()))
}
