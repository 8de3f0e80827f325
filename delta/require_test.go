package delta_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

func TestRequiredEntitiesAreInEveryDeltaAndStarveNoOther(t *testing.T) {
	type Count struct{ N int }
	server, client := group.New(), group.New()
	for _, g := range []*group.Group{server, client} {
		g.AddWorld("core", member.NewRegistry(member.Define[Count]("count")))
	}
	all := server.SpawnN(30, Count{})
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	view := delta.NewView(source)
	view.ShowAll()
	budget := delta.NewBudget(view, 1, nil)
	for n := 1; n <= 25; n++ {
		for _, e := range all {
			group.Set(server, e, Count{n})
		}
		for _, e := range all[20:] {
			store.Open(budget).Require(e)
		}
		_, err := source.Capture()
		require.NoError(t, err)
		data, _, err := budget.Encode(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
		for _, e := range all[20:] {
			count, _ := group.Get[Count](client, e)
			require.Equal(t, n, count.N)
		}
		require.Equal(t, 19, budget.Deferred())
	}
	assert.Equal(t, len(all), client.Len())
}

func TestARequiredEntityThatChangesAfterAFailedEncodingStillGoes(t *testing.T) {
	type Count struct{ N int }
	server, client := group.New(), group.New()
	for _, g := range []*group.Group{server, client} {
		g.AddWorld("core", member.NewRegistry(member.Define[Count]("count")))
	}
	others, hero := server.SpawnN(5, Count{}), server.Spawn(Count{})
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	view, fails := delta.NewView(source), false
	view.ShowAll()
	budget := delta.NewBudget(view, 1, func(entity.ID) float64 {
		if fails {
			panic("the game's own")
		}
		return 1
	})
	send := func() {
		for _, e := range others {
			group.Mut[Count](server, e).N++
		}
		store.Open(budget).Require(hero)
		_, err := source.Capture()
		require.NoError(t, err)
		data, _, err := budget.Encode(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
	}
	send()
	send()
	fails = true
	require.Panics(t, send)
	fails = false
	group.Set(server, hero, Count{7})
	send()
	count, _ := group.Get[Count](client, hero)
	assert.Equal(t, 7, count.N)
}
