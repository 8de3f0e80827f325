package delta

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
)

// Source captures the changes of one group and encodes them as deltas.
//
// It keeps one copy of what is sent and, for each field, the last capture that
// changed it: 8 bytes for each field, and 8 more for each component or tag, of
// an entity, and 20 for the entity itself. That does not grow with the number of
// cursors or of clients.
//
// Its methods belong to one goroutine at a time, while nothing writes the group.
// Between captures, its views and budgets may all encode at once.
type Source struct {
	sourceRef
	group         *store.Group
	recording     bool
	history       int
	baselineBytes int

	shadow
	now    Cursor // of the last capture that succeeded
	tick   uint64 // of that capture
	loads  uint64 // Timeline.Epoch in this epoch
	began  uint64 // the first capture after the last load
	floor  uint64 // earlier captures have expired
	states []uint64
	oldest int   // states is a ring of the last captures that differed, from here
	err    error // why there is nothing to encode

	capturing bool
	all       *View
	baselines *baselines
	meter     deltafile.Meter
	family    family
	encoders  encoders
	streams   atomic.Uint64
}

// SourceOption adjusts a new source.
type SourceOption struct{ apply func(*Source) }

// History has a cursor expire once more than n later captures have found a change or a
// new tick. The default is 1,024. It bounds what views and budgets remember.
func History(n int) SourceOption {
	if n < 1 {
		mistake("History(%d) would serve no cursor; pass 1 or more", n)
	}
	return SourceOption{func(s *Source) { s.history = n }}
}

// ForRecording makes deltas for a file and not for a client. They include
// member.Private data, are never quantized, and carry whole components with
// descriptions of their types, so that a later version of the game can read
// them. Their replica needs [ForReplay].
func ForRecording() SourceOption { return SourceOption{func(s *Source) { s.recording = true }} }

// NewSource returns a source of g's changes. It needs the group to itself.
func NewSource(g *group.Group, opts ...SourceOption) *Source {
	s := &Source{group: store.Open(g), history: 1024, baselineBytes: deltafile.DefaultBaselines, baselines: &baselines{}}
	for _, opt := range opts {
		opt.apply(s)
	}
	s.now.run, s.loads = rand.Uint64()|1<<63, s.group.Timeline.Epoch()
	s.err = failf(ErrCursor, "nothing has been captured; call Source.Capture first")
	s.sourceRef = store.RefTo(&sourceRecord{Encode: s.encodeOrder, Usage: usageOf})
	s.all = &View{source: s, base: shown, wantedBase: shown, loads: s.loads}
	s.group.Observe((*observer)(&s.shadow))
	return s
}

// Since captures the group and returns what changed after c, with the cursor to
// pass next time. That is later than every cursor before it, even if nothing
// changed. The zero cursor gives the whole state.
func (s *Source) Since(c Cursor) (data []byte, next Cursor, err error) {
	return s.AppendSince(nil, c)
}

// AppendSince is Since that appends to buf. After an error it returns buf and c.
func (s *Source) AppendSince(buf []byte, c Cursor) (data []byte, next Cursor, err error) {
	if c.seq > s.now.seq { // the capture must not make it come true
		return buf, c, s.check(c, 0)
	}
	if s.recording && s.err == nil && s.baselines.history == nil && c == s.now.WithFormat(2) {
		s.resume()
	}
	if err := s.capture(true); err != nil {
		return buf, c, err
	}
	return s.all.AppendEncode(buf, c)
}

// Capture records the group's state under a new cursor, for views and budgets to
// encode. It costs what was written, plus a look at each declared resource. After
// an error nothing can be encoded until a capture succeeds, and no change is lost.
func (s *Source) Capture() (Cursor, error) {
	if err := s.capture(true); err != nil {
		return Cursor{}, err
	}
	return s.now, nil
}

// Cursor returns the cursor of the group as it is now. If the group cannot be
// captured, that is the zero cursor, and [Source.Since] says why.
func (s *Source) Cursor() Cursor {
	if s.capture(false) != nil {
		return Cursor{}
	}
	return s.now
}

// Trim lets the cursors before oldest expire, in every view and budget, which
// then forget what only those need. It ignores a cursor that s has not issued.
func (s *Source) Trim(oldest Cursor) {
	if oldest.run == s.now.run && oldest.seq <= s.now.seq {
		s.floor = max(s.floor, oldest.seq)
	}
}

// Close stops following the group and lets go of the copy. It needs the group to itself.
func (s *Source) Close() {
	if s.all != nil {
		s.group.Unobserve((*observer)(&s.shadow))
		s.shadow, s.all, s.err = shadow{}, nil, failf(ErrClosed, "the source is closed")
		s.baselines, s.encoders.idle = &baselines{}, nil
	}
}

// capture makes a new cursor if anything differs, or always.
func (s *Source) capture(always bool) error {
	if s.all == nil {
		return s.err
	}
	if s.capturing {
		mistake("a marshaler cannot capture the source that is calling it")
	}
	s.capturing = true
	defer func() { s.capturing = false }()
	g, seq := s.group, s.now.seq+1
	if g.Timeline.Epoch() != s.loads {
		s.shadow, s.loads, s.began, s.floor = shadow{}, g.Timeline.Epoch(), seq, seq
		s.baselines = &baselines{}
		s.now.epoch++
	}
	s.err = errInterrupted // until the scan returns, as a marshaler may panic
	s.err = s.scan(g, s.recording)
	if s.err != nil {
		return s.err
	}
	changed := s.commit(seq)
	if !g.Timeline.Watching() { // a watcher hears of a loss before it happens
		s.clearSuspects()
	}
	if changed || g.Tick != s.tick || seq <= max(s.floor, 1) {
		s.remember(seq)
	} else if !always {
		return nil
	}
	s.now.seq, s.tick = seq, g.Tick
	s.baselines.capture(s)
	return nil
}

func (s *Source) remember(seq uint64) {
	if len(s.states) < s.history {
		s.states = append(s.states, seq)
		return
	}
	s.floor = max(s.floor, s.states[s.oldest])
	s.states[s.oldest], s.oldest = seq, (s.oldest+1)%len(s.states)
}

// check returns an error unless a stream can encode from c.
func (s *Source) check(c Cursor, stream uint64) error {
	var why string
	switch {
	case c.IsZero():
		return nil
	case c.run != s.now.run:
		why = "is from another source"
	case c.seq > s.now.seq:
		why = "is in the future"
	case c.epoch != s.now.epoch:
		why = "is from before a load"
	case c.stream != stream:
		why = "is from another view or budget"
	case c.seq < s.floor:
		why = "has expired"
	default:
		return nil
	}
	return failf(ErrCursor, "cursor %v %s; start again from the zero cursor", c, why)
}

// cursor returns that of a capture in a stream.
func (s *Source) cursor(stream, seq uint64) Cursor {
	if seq == 0 {
		return Cursor{}
	}
	return Cursor{run: s.now.run, epoch: s.now.epoch, stream: stream, seq: seq}
}
