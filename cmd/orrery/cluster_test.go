//go:build !js

package main

import (
	"bytes"
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// newNursery returns a game that spawns an entity in each tick.
func newNursery(t *testing.T) *schedule.App {
	type birth struct{ Tick uint64 }
	spawn := schedule.Exclusive(func(g *group.Group, now schedule.Time) error {
		g.Spawn(birth{now.Tick})
		return nil
	})
	app, err := schedule.New(group.New(), schedule.Config{}, cluster.Plugin(), schedule.Plugin{
		Name: "nursery", Types: []member.Definition{member.Define[birth]("birth", member.Private())},
		Systems: []schedule.System{schedule.Update.System("spawn", spawn)},
	})
	require.NoError(t, err)
	return app
}

func TestZonesAreListedAndFetchedAsSnapshots(t *testing.T) {
	conn, stop, err := embedded.Dial("", t.TempDir())
	require.NoError(t, err)
	defer stop()
	url := conn.ConnectedUrl()
	c, err := cluster.New(conn, cluster.Config{Name: "mine", Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	app := newNursery(t)
	zone, err := c.NewZone("far\tnorth", cluster.Game{App: app}, cluster.ZoneConfig{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- zone.Run(ctx) }()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Regexp(t, `"far\\tnorth" +\S+/\d+/\w+ +\d+ +[1-9]\d* +0 +1 +\d+\n`, orrery("", "zones", url, "-name", "mine").stdout)
	}, time.Minute, time.Millisecond)
	cancel()
	require.NoError(t, <-ended)
	assert.Regexp(t, `north" +none +- `, succeed(t, "", "zones", url, "-name", "mine"))

	file := filepath.Join(t.TempDir(), "north.orrery")
	succeed(t, "", "fetch", url, "far\tnorth", "-name", "mine", "-o", file)
	fetched := newNursery(t).Group()
	require.NoError(t, snapshot.LoadFile(file, fetched))
	assert.Equal(t, app.Group().Tick(), fetched.Tick())
	var saved bytes.Buffer
	require.NoError(t, snapshot.Save(&saved, app.Group()))
	assert.Equal(t, outcome{}, orrery(saved.String(), "diff", "-", file))
	assert.Greater(t, fetched.Len(), 0)

	missing := orrery("", "fetch", url, "south", "-name", "mine", "-o", file)
	assert.Equal(t, exitFailed, missing.code)
	assert.Contains(t, missing.stderr, `cannot be found: "south"`)
	assert.Contains(t, orrery("", "zones", url).stderr, "-name chooses another")
}
