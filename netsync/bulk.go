package netsync

import (
	"runtime"
	"sync"

	"github.com/orrery/orrery/delta"
)

// wholeBytesPerUpdate is how many bytes of whole states one Update begins to encode.
// Further clients that need one wait for the next, so a crowd cannot stall a tick.
const wholeBytesPerUpdate = 4 << 20

// bulk shares out the work on large states. The goroutines of one Update use it at once.
type bulk struct {
	// slots leaves a core to the game, however many lines have a state to rework.
	slots chan struct{}

	mu         sync.Mutex
	wholeBytes int
	wholeViews map[*delta.View]bool // whose whole state is encoded, and so costs no more
	reworks    map[*byte]rework     // by the start of a delta that clients share
}

// rework turns a delta into the end of a message of some kind. It runs on a line's
// goroutine, so the game loop does not wait for it.
type rework func() (kind uint64, body []byte, err error)

func newBulk() *bulk {
	return &bulk{
		slots:      make(chan struct{}, max(runtime.GOMAXPROCS(0)-1, 1)),
		wholeViews: map[*delta.View]bool{}, reworks: map[*byte]rework{},
	}
}

// reset ends an update.
func (b *bulk) reset() {
	b.wholeBytes = 0
	clear(b.wholeViews)
	clear(b.reworks)
}

// admitsWhole reports whether this update has time for p's whole state.
func (b *bulk) admitsWhole(p *peer) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.wholeBytes < wholeBytesPerUpdate || b.wholeViews[p.view] || p.budget != nil || p.farewell != nil
}

func (b *bulk) noteWhole(p *peer, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p.budget == nil && !b.wholeViews[p.view] {
		b.wholeViews[p.view] = true
		b.wholeBytes += bytes
	}
}

// reworkFor returns what remains to be done to a delta for p, or nil if nothing does.
func (b *bulk) reworkFor(p *peer, out *outgoing, whole bool) rework {
	data, translator := out.msg, p.translator
	packs := p.compresses && (len(data) >= minToPack || whole && len(data) >= minWholeToPack)
	if !packs && translator == nil {
		return nil
	}
	work := func() (kind uint64, body []byte, err error) {
		b.slots <- struct{}{}
		defer func() { <-b.slots }()
		body = data
		if translator != nil {
			if body, err = translator.Append(nil, data); err != nil {
				return 0, nil, errUnfit(err)
			}
		}
		if packs {
			if packed := compress(body); packed != nil {
				return kindPackedState, packed, nil
			}
		}
		return kindState, body, nil
	}
	if out.owned || translator != nil {
		return work
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reworks[&data[0]] == nil {
		b.reworks[&data[0]] = once(work)
	}
	return b.reworks[&data[0]]
}

func once(work rework) rework {
	var done sync.Once
	var kind uint64
	var body []byte
	var err error
	return func() (uint64, []byte, error) {
		done.Do(func() { kind, body, err = work() })
		return kind, body, err
	}
}
