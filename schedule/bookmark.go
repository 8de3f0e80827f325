package schedule

import "github.com/orrery/orrery/internal/store"

// rememberedTicks is how far back a restore can go before Changed and Added match everything.
const rememberedTicks = 256

// bookmark remembers where a query with a Changed or Added filter stood when each
// recent tick started. Stamps never rewind, so without it a tick that is played
// again would miss the changes that its first attempt saw.
type bookmark struct {
	position *store.Stamp
	starts   [rememberedTicks]struct {
		next     uint64 // one more than the tick, so that 0 is none
		position store.Stamp
	}
}

// mark notes the query's position, having put it back if the tick is played again.
func (b *bookmark) mark(tick uint64, rewound bool) {
	start := &b.starts[tick%rememberedTicks]
	switch {
	case !rewound:
	case start.next == tick+1:
		*b.position = min(*b.position, start.position)
	default:
		*b.position = 0
	}
	start.next, start.position = tick+1, *b.position
}

// markTick is called before a tick, and after it too, as a restore may come before the next.
func (a *App) markTick(rewound bool) {
	for _, b := range a.bookmarks {
		b.mark(a.record.Tick, rewound)
	}
}
