package inspect_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
)

func TestEachReplyDescribesOneTick(t *testing.T) {
	g := newGame()
	positions := join.New1[position](g.Group)
	stamp := func(tick uint64) {
		for _, row := range positions.All() {
			*row.Get() = position{X: float64(tick)}
		}
	}
	stamp(0)
	a := g.run(t, func() {
		g.Despawn(g.rival)
		g.rival = g.Spawn(position{})
		stamp(g.Tick() + 1)
	})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 30 {
				got := ask[listing](a, "GET entities?with=position")
				assert.Len(t, got.Entities, 2)
				for _, e := range got.Entities {
					assert.JSONEq(t, fmt.Sprintf(`{"X":%d,"Y":0}`, got.Tick), string(e.Components[0].Value))
				}
			}
		})
	}
	callers.Wait()
}

func TestPauseStepAndResume(t *testing.T) { checkControls(t, newGame().run(t)) }

func checkControls(t *testing.T, a api) {
	paused := ask[status](a, "POST pause")
	assert.True(t, paused.Paused)
	assert.Equal(t, paused, ask[status](a, "GET overview"))
	for i := range uint64(20) {
		assert.Equal(t, status{paused.Tick + i + 1, true}, ask[status](a, "POST step"))
	}

	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() { a.must("POST step", "") })
	}
	callers.Wait()
	assert.Equal(t, status{paused.Tick + 25, true}, ask[status](a, "GET overview"))

	assert.False(t, ask[status](a, "POST resume").Paused)
	assert.Eventually(t, func() bool { return ask[status](a, "GET overview").Tick > paused.Tick+30 }, time.Minute, time.Millisecond)
	assert.True(t, ask[status](a, "POST step").Paused)
}

func TestARequestThatGaveUpNeverRuns(t *testing.T) {
	g := newGame(inspect.AllowEdits(), inspect.Timeout(time.Millisecond))
	message := api{t, g.inspector}.refused(http.StatusServiceUnavailable, "DELETE entity?id=0v1", "")
	assert.Contains(t, message, "Inspector.Poll")
	g.inspector.Poll()
	assert.True(t, g.Alive(g.hero))
}

type fragile struct{}

func (fragile) Stats() []connection { panic("cracked") }

func TestAPanicInARequestLeavesTheGameRunning(t *testing.T) {
	a := newGame(inspect.Clients(fragile{})).run(t)
	assert.Contains(t, a.refused(http.StatusInternalServerError, "GET clients", ""), "cracked")
	a.must("POST step", "")
}

func TestNothingIsLeftRunningOnceThePageIsClosed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame()
		record := store.Open(g.Group)
		assert.False(t, record.Observed)

		go api{t, g.inspector}.must("GET log", "")
		synctest.Wait()
		g.inspector.Poll()
		assert.True(t, record.Observed)

		time.Sleep(11 * time.Second)
		g.inspector.Poll()
		assert.False(t, record.Observed)
	})
}

func TestPollAllocatesNothing(t *testing.T) {
	inspector := newGame().inspector
	assert.Zero(t, testing.AllocsPerRun(100, func() { inspector.Poll() }))
}
