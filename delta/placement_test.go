package delta_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

func TestADeltaMovesEachEntityOnceAndIsWholeBeforeWatchersHear(t *testing.T) {
	type (
		Hull   struct{ Plates int }
		Engine struct{ Power int }
		Cargo  struct{ Tons int }
	)
	registry := member.NewRegistry(member.Define[Hull]("hull"), member.Define[Engine]("engine"), member.Define[Cargo]("cargo"))
	server, client := group.New(), group.New()
	server.AddWorld("core", registry)
	client.AddWorld("core", registry)
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	send := func() {
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, err)
		require.NoError(t, replica.Apply(data))
	}
	old := server.Spawn()
	send()

	var seen []int
	group.OnAdd(client, func(entity.ID, Cargo) {
		hull, _ := group.Get[Hull](client, old)
		seen = append(seen, hull.Plates)
	})
	server.Spawn(Hull{1}, Engine{2}, Cargo{3})
	server.Insert(old, Hull{40}, Engine{5}, Cargo{6})
	send()
	assert.Equal(t, []int{40, 40}, seen)
	assert.Len(t, client.World("core").Stats().Tables, 1)
}
