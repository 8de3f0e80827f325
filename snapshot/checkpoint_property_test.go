package snapshot_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

var errRefused = errors.New("refused")

func hashOf(t require.TestingT, g *group.Group) uint64 {
	hash, err := snapshot.Hash(g)
	require.NoError(t, err)
	return hash
}

// sharedMoment is what a checkpoint must bring back.
type sharedMoment struct {
	file []byte
	hash uint64
	hits string
}

// momentOf leaves out the file if transient components may have changed the order of rows.
func momentOf(t *rapid.T, g *group.Group, ordered bool) sharedMoment {
	var file bytes.Buffer
	if ordered {
		require.NoError(t, snapshot.Save(&file, g))
	}
	return sharedMoment{file.Bytes(), hashOf(t, g), fmt.Sprint(events.Read[Hit](g), events.Frame[Hit](g))}
}

// privateParts is what a checkpoint must leave alone, for each entity.
func privateParts(g *group.Group) map[entity.ID]string {
	parts := map[entity.ID]string{}
	for _, e := range livingIn(g) {
		if parts[e] = describeEntity(g, e); !e.IsLocal() {
			parts[e] = describeValue[Glow](g, e)
			if tags.Of[Hover](g).Has(e) {
				parts[e] += "#hover"
			}
		}
	}
	return parts
}

func TestRestoreGivesTheSavedBytesAndARerunTheSameFuture(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		mixed := rapid.Bool().Draw(t, "mixed")
		g := shipGame(mixed)
		audience, ring := newAudience(t, g), snapshot.NewCheckpoints(g, 4)
		frames := rapid.SliceOfN(movesOf, 2, 7).Draw(t, "frames")
		var moments []sharedMoment
		for _, moves := range frames {
			require.NoError(t, ring.Take())
			moments = append(moments, momentOf(t, g, !mixed))
			playMoves(g, moves)
			g.Step()
		}
		moments = append(moments, momentOf(t, g, !mixed))

		for range 3 {
			tick := rapid.SampledFrom(ring.Ticks()).Draw(t, "tick")
			before := privateParts(g)
			audience.across(t, true, func() { require.NoError(t, ring.Restore(tick)) })
			require.Equal(t, moments[tick], momentOf(t, g, !mixed))
			after := privateParts(g)
			for e, parts := range after {
				require.Equal(t, before[e], parts, "of %v", e)
			}
			for e := range before {
				require.True(t, !e.IsLocal() || g.Alive(e))
			}
			for _, moves := range frames[tick:] {
				require.NoError(t, ring.Take())
				playMoves(g, moves)
				g.Step()
				require.Equal(t, moments[g.Tick()], momentOf(t, g, !mixed))
			}
		}
	})
}

func TestCheckpointsRestoreInAnyOrder(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		mixed := rapid.Bool().Draw(t, "mixed")
		g := shipGame(mixed)
		audience, ring := newAudience(t, g), snapshot.NewCheckpoints(g, 4)
		var moments []sharedMoment
		for range 4 {
			playMoves(g, movesOf.Draw(t, "frame"))
			require.NoError(t, ring.Take())
			moments = append(moments, momentOf(t, g, !mixed))
			g.Step()
		}
		for range 4 {
			playMoves(g, movesOf.Draw(t, "detour"))
			tick := rapid.SampledFrom(ring.Ticks()).Draw(t, "tick")
			audience.across(t, false, func() { require.NoError(t, ring.Restore(tick)) })
			require.Equal(t, moments[tick], momentOf(t, g, !mixed))
		}
	})
}

func TestFailedTransactionsLeaveWhatAPeerWithoutThemHas(t *testing.T) {
	checkSeeded(t, func(t *rapid.T) {
		mixed := rapid.Bool().Draw(t, "mixed")
		g, peer := shipGame(mixed), shipGame(mixed)
		audience := newAudience(t, g)
		for range 3 {
			kept, inner, outer := movesOf.Draw(t, "kept"), movesOf.Draw(t, "inner"), movesOf.Draw(t, "outer")
			require.NoError(t, snapshot.Transact(g, func() error {
				playMoves(g, kept)
				require.ErrorIs(t, snapshot.Transact(g, func() error { playMoves(g, inner); return errRefused }), errRefused)
				return nil
			}))
			playMoves(peer, kept)
			audience.across(t, false, func() {
				require.ErrorIs(t, snapshot.Transact(g, func() error {
					playMoves(g, outer)
					g.Step()
					audience.check(t)
					require.NoError(t, snapshot.Transact(g, func() error { playMoves(g, inner); return nil }))
					return errRefused
				}), errRefused)
			})
			require.Equal(t, describeAll(peer), describeAll(g))
			require.Equal(t, momentOf(t, peer, true), momentOf(t, g, true))
		}
	})
}
