package netsync

import (
	"math"
	"runtime"
	"sync"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/deltaschema"
)

// wholeBytesPerUpdate is how many bytes of whole states one Update begins on.
// Further clients that need one wait for the next, so a crowd cannot stall a tick.
const wholeBytesPerUpdate = 4 << 20

// bulk shares out the work on large states. The goroutines of one Update use it at once.
type bulk struct {
	// The slots leave a core to the game, however many lines have a state to rework.
	// Whole states have their own, so that no other delta waits behind one.
	slots, wholeSlots chan struct{}

	mu         sync.Mutex
	wholeBytes int
	wholeViews map[*delta.View]bool // whose whole state is encoded, and so costs no more
	reworks    map[sharedDelta]rework
}

// sharedDelta identifies a delta that several clients get, and what is made of it.
type sharedDelta struct {
	start      *byte       // of its bytes
	whole      *delta.View // in place of start, if it is yet to be written
	compresses bool
}

// rework turns a delta into the end of a message of some kind. It runs on a line's
// goroutine, so the game loop does not wait for it.
type rework func() (kind uint64, body []byte, err error)

func newBulk() *bulk {
	workers := max(runtime.GOMAXPROCS(0)-1, 1)
	return &bulk{
		slots: make(chan struct{}, workers), wholeSlots: make(chan struct{}, workers),
		wholeViews: map[*delta.View]bool{}, reworks: map[sharedDelta]rework{},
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
// If later is not nil, that is also to call it for the delta.
func (b *bulk) reworkFor(p *peer, out *outgoing, whole bool, later func() []byte) rework {
	j := job{data: out.msg, later: later, translator: p.translator, slots: b.slots, packFrom: math.MaxInt}
	if whole {
		j.slots = b.wholeSlots
	}
	if p.compresses && whole {
		j.packFrom = minWholeToPack
	} else if p.compresses {
		j.packFrom = minToPack
	}
	switch {
	case later == nil && j.translator == nil && len(j.data) < j.packFrom:
		return nil
	case out.owned || j.translator != nil:
		return j.run
	case later == nil:
		return b.share(sharedDelta{start: &j.data[0]}, j)
	}
	work := b.share(sharedDelta{whole: p.view, compresses: p.compresses}, j)
	return func() (uint64, []byte, error) {
		defer later() // counts the bytes for p, if another client's job did the work
		return work()
	}
}

// share returns the one rework that the clients with a delta have between them.
func (b *bulk) share(key sharedDelta, j job) rework {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reworks[key] == nil {
		b.reworks[key] = once(j.run)
	}
	return b.reworks[key]
}

// job is the steps of a rework.
type job struct {
	data       []byte
	later      func() []byte           // if not nil, it makes the data
	translator *deltaschema.Translator // may be nil
	packFrom   int                     // the size from which to try compression
	slots      chan struct{}
}

func (j job) run() (kind uint64, body []byte, err error) {
	j.slots <- struct{}{}
	defer func() { <-j.slots }()
	body = j.data
	if j.later != nil {
		body = j.later()
	}
	if j.translator != nil {
		if body, err = j.translator.Append(nil, body); err != nil {
			return 0, nil, errUnfit(err)
		}
	}
	if len(body) >= j.packFrom {
		if packed := compress(body); packed != nil {
			return kindPackedState, packed, nil
		}
	}
	return kindState, body, nil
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
