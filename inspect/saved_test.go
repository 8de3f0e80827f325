package inspect_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func viewOf(t testing.TB, g *group.Group, opts ...inspect.Option) api {
	handler, err := inspect.ForSnapshot(bytes.NewReader(bytesOf(t, g)), snapshot.Limits{}, opts...)
	require.NoError(t, err)
	return api{t, handler}
}

type web struct {
	Decoy   string
	Near    *entity.ID
	Far     *[]entity.ID
	Nowhere *[]entity.ID
	Threat  map[entity.ID]int
	Spots   map[position]entity.ID
}

func TestASnapshotShowsWhatTheRunningGameDoes(t *testing.T) {
	g := newGame()
	g.Register(member.Define[web]("web"))
	others := []entity.ID{g.Spawn(), g.Spawn(), g.Spawn(), g.Spawn()}
	g.Despawn(others[3])
	group.Set(g.Group, g.rival, web{
		Decoy: "0v1", Near: &others[0], Far: &[]entity.ID{others[1]},
		Threat: map[entity.ID]int{others[2]: 1}, Spots: map[position]entity.ID{{}: others[3]},
	})
	saved := viewOf(t, g.Group)
	live := g.run(t)

	for _, id := range []string{"0v1", "1v1", "2v1", "3v1"} {
		want, got := ask[shownEntity](live, "GET entity?id="+id), ask[shownEntity](saved, "GET entity?id="+id)
		for i := range want.Components {
			want.Components[i].World, got.Components[i].World = "", "" // a file does not name members
		}
		assert.ElementsMatch(t, want.Components, got.Components)
		want.Components, got.Components = nil, nil
		assert.Equal(t, want, got)
	}
	assert.Contains(t, saved.must("GET entity?id=2v1", ""), `"links":{"3v1":true,"4v1":true,"5v1":true,"6v1":false}`)
	assert.Contains(t, saved.must("GET resources", ""), `{"name":"score","world":"","value":{"Red":3,"Blue":0},"exact":true}`)
	assert.Contains(t, saved.must("GET overview", ""), `"live":false`)
}

func TestASnapshotCannotBeChanged(t *testing.T) {
	g := newGame()
	saved := viewOf(t, g.Group, inspect.AllowEdits())
	saved.refused(http.StatusNotFound, "PUT component?id=0v1&name=health", "{}")
	saved.refused(http.StatusNotFound, "POST step", "")
	assert.Contains(t, saved.must("GET overview", ""), `"editable":false`)
	assert.Equal(t, bytesOf(t, g.Group), []byte(saved.must("GET snapshot", "")))
}

func TestABadSnapshotIsRefused(t *testing.T) {
	data := bytesOf(t, newGame().Group)
	_, err := inspect.ForSnapshot(bytes.NewReader(data[:len(data)-1]), snapshot.Limits{})
	assert.ErrorIs(t, err, snapshot.ErrCorrupt)
	_, err = inspect.ForSnapshot(bytes.NewReader(data), snapshot.Limits{Entities: 2})
	assert.ErrorIs(t, err, snapshot.ErrLimit)
}
