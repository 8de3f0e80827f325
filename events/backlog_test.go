package events_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
)

// parcel is an event that a reader can write through.
type parcel struct{ Contents []int }

// backlog is what a channel of parcels should hold, and where its two readers stand.
type backlog struct {
	contents []int
	next     [2]int
}

func TestEventsThatWaitForAReaderAreRestoredExactly(t *testing.T) {
	const limit = 40
	dice := rand.New(rand.NewPCG(1, 2))
	g := group.New(group.EventLimit(limit))
	readers := [2]*events.Reader[parcel]{events.NewReader[parcel](g), events.NewReader[parcel](g)}
	checkpoints := snapshot.NewCheckpoints(g, 4)
	var want backlog
	taken := map[uint64]backlog{}
	for range 20000 {
		switch action := dice.IntN(30); {
		case action < 12:
			want.contents = append(want.contents, dice.Int())
			events.Send(g, parcel{[]int{want.contents[len(want.contents)-1]}})
		case action < 19:
			g.Step()
		case action < 25:
			require.NoError(t, checkpoints.Take())
			taken[g.Tick()] = backlog{slices.Clone(want.contents), want.next}
		case action < 28 && len(taken) > 0:
			ticks := checkpoints.Ticks()
			tick := ticks[dice.IntN(len(ticks))]
			require.NoError(t, checkpoints.Restore(tick))
			want = backlog{slices.Clone(taken[tick].contents), taken[tick].next}
		case action == 29:
			i := dice.IntN(4) / 3 // the second reader lags further
			from := max(want.next[i], len(want.contents)-limit)
			got := readers[i].Consume()
			require.Len(t, got, len(want.contents)-from)
			for n, event := range got {
				require.Equal(t, want.contents[from+n], event.Contents[0])
				event.Contents[0]++
				want.contents[from+n]++
			}
			want.next[i] = len(want.contents)
		}
	}
}

func TestATransactionDoesNotCopyAgainTheEventsThatWait(t *testing.T) {
	allocationsAfter := func(ticks int) float64 {
		g := group.New()
		events.NewReader[parcel](g)
		tick := func() {
			require.NoError(t, snapshot.Transact(g, func() error {
				for range 10 {
					events.Send(g, parcel{[]int{1}})
				}
				g.Step()
				return nil
			}))
		}
		for range ticks {
			tick()
		}
		return testing.AllocsPerRun(10, tick)
	}
	require.LessOrEqual(t, allocationsAfter(200), allocationsAfter(20)+1)
}
