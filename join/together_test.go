package join_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestANilTagSetIsAnEmptyOne(t *testing.T) {
	type unused struct{}
	g := newGame()
	all, none := g.SpawnN(40, Position{}), tags.FindOf[unused](g)
	assert.Empty(t, matching(g, join.Tagged(none)))
	assert.Empty(t, matching(g, join.With[Position](), join.Tagged(none)))
	assert.Equal(t, all, matching(g, join.Untagged(none)))
	assert.Equal(t, all, matching(g, join.With[Position](), join.Untagged(none)))
}

// waysToWrite each add 1 to the X of every match, of which there are two.
var waysToWrite = map[string]func(q *join.Query1[Position], all []entity.ID){
	"rows": func(q *join.Query1[Position], _ []entity.ID) {
		for _, row := range q.All() {
			row.Get().X++
		}
	},
	"parallel": func(q *join.Query1[Position], _ []entity.ID) {
		q.Parallel(func(_ []entity.ID, chunk join.Chunk1[Position]) {
			for i := range chunk.Get() {
				chunk.Get()[i].X++
			}
		})
	},
	"pairs": func(q *join.Query1[Position], _ []entity.ID) {
		for _, rows := range q.Pairs() {
			rows[0].Get().X++
			rows[1].Get().X++
		}
	},
	"lookup": func(q *join.Query1[Position], all []entity.ID) {
		for _, e := range all {
			row, _ := q.Lookup(e)
			row.Get().X++
		}
	},
}

func TestAWatchersQueryCannotChangeTheStateThatARestorePutsBack(t *testing.T) {
	for way, write := range waysToWrite {
		g := newGame()
		shared, local, doomed := g.Spawn(Position{}), g.SpawnLocal(Position{}), g.Spawn(Velocity{})
		q, checkpoints := join.New1[Position](g), snapshot.NewCheckpoints(g, 4)
		require.NoError(t, checkpoints.Take())
		g.Despawn(doomed)
		group.OnAdd(g, func(entity.ID, Velocity) { write(q, []entity.ID{shared, local}) })
		require.NoError(t, checkpoints.Restore(g.Tick()))
		assert.Equal(t, Position{}, *group.Mut[Position](g, shared), way)
		assert.Equal(t, Position{X: 1}, *group.Mut[Position](g, local), way)
	}
}

func TestAPanicInAFilterOrAnOrderingLosesNoChange(t *testing.T) {
	failing := true
	fail := func() {
		if failing {
			panic("left")
		}
	}
	for name, filter := range map[string]join.Filter{
		"Where":   join.Where(func(Position) bool { fail(); return true }),
		"OrderBy": join.OrderBy(func(Position, Position) int { fail(); return 0 }),
	} {
		g := newGame()
		all, q := g.SpawnN(3, Position{}), join.New1[Position](g, join.Changed[Position](), filter)
		failing = true
		assert.Equal(t, "left", panicOf(func() { idsOf(q.All()) }), name)
		failing = false
		assert.Equal(t, all, idsOf(q.All()), name)
	}
}

func TestParallelThatIsStoppedLosesNoWriteAndWorksAgain(t *testing.T) {
	for how, stop := range map[string]func(){"panic": func() { panic("left") }, "Goexit": runtime.Goexit} {
		g := newGame()
		all, q := g.SpawnN(2000, Position{}), join.New1[Position](g)
		moved := reader(g, join.Changed[Position]())
		moved()
		returned, ended := false, make(chan string, 1)
		go func() {
			defer close(ended)
			ended <- panicOf(func() {
				q.Parallel(func(ids []entity.ID, chunk join.Chunk1[Position]) {
					time.Sleep(100 * time.Microsecond)
					chunk.Get()[0].X++
					if ids[0].Index() > 1000 {
						stop()
					}
				})
				returned = true
			})
		}()
		assert.Equal(t, map[string]string{"panic": "left"}[how], <-ended)
		assert.False(t, returned, how)
		assert.Subset(t, moved(), matching(g, join.Where(func(p Position) bool { return p.X > 0 })), how)

		var visited atomic.Int64
		q.Parallel(func(ids []entity.ID, _ join.Chunk1[Position]) { visited.Add(int64(len(ids))) })
		assert.EqualValues(t, len(all), visited.Load(), how)
	}
}

func TestParallelVisitsEveryRowHoweverItIsPaced(t *testing.T) {
	g := newGame()
	g.SpawnN(50_000, Position{})
	q := join.New1[Position](g)
	const runs = 150
	for range runs {
		waysToWrite["parallel"](q, nil)
	}
	assert.Equal(t, 50_000, join.New0(g, join.Equal(Position{X: runs})).Count())
}

func TestAWriteThroughALookupRightAfterASetIsReportedToo(t *testing.T) {
	g := newGame()
	e, q := g.Spawn(Position{}), join.New1[Position](g)
	var seen []Position
	group.OnSet(g, func(_ entity.ID, p Position) { seen = append(seen, p) })
	group.Set(g, e, Position{X: 1})
	waysToWrite["lookup"](q, []entity.ID{e})
	g.Step()
	assert.Equal(t, []Position{{X: 1}, {X: 2}}, seen)
}

func TestAWriteBetweenAReaderAndAPanicIsSeenWhenTheTickEnds(t *testing.T) {
	g := newGame()
	e, q := g.Spawn(Position{}), join.New1[Position](g)
	byX := group.NewIndex(g, func(p Position) bool { return p.X > 0 })
	assert.Equal(t, "left", panicOf(func() {
		for _, row := range q.All() {
			assert.Empty(t, byX.Find(true))
			row.Get().X++
			panic("left")
		}
	}))
	g.Step()
	assert.Equal(t, []entity.ID{e}, byX.Find(true))
}

func TestALoopCanSpawnATypeThatIsNotRegisteredYet(t *testing.T) {
	g := newGame()
	g.SpawnN(3, Health{})
	for range join.New1[Health](g, join.Without[shield]()).All() {
		g.Spawn(sword{})
		g.Spawn(Health{}, shield{})
	}
	assert.Equal(t, 9, g.Len())
}
