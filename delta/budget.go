package delta

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
)

// Budget sends a view to one client in deltas of a bounded size. An entity is
// brought fully up to date or left for later, and a change that is left counts as
// made later for that client. Entities go in order of their priority times how
// long they have waited, so none starves, however deltas are lost.
//
// The resources and one entity always go, even if they alone exceed the size. A
// whole state that does not fit holds some entities, and the rest enter later.
// A Budget belongs to one goroutine at a time.
type Budget struct {
	view     *View
	bytes    int
	priority func(entity.ID) float64

	stream   uint64
	started  uint64 // the capture at which the client was last taken to have nothing
	acked    uint64
	seq      uint64 // of the last delta
	data     []byte
	complete Cursor
	deferred int

	debts   []debt // ordered by index
	spare   []debt
	flights []flight // oldest first
	queue   []claim
	chosen  []int // positions in debts, the most pressing first
	sorted  []int
}

// debt is an index at which the client is not known to be up to date.
type debt struct {
	index   uint32
	level   level  // at the last capture
	known   uint64 // the client has it as of this capture or later
	changed uint64 // the last capture that changed it
	flipped uint64 // the last at which an entity entered or left there
	sent    uint64 // the last delta that had it, or else known
	unacked uint64 // the first that had it after known, or 0
	omitted uint64 // the last whole state without it, which voids earlier ones
}

// flight is a delta that may yet be acknowledged.
type flight struct {
	seq  uint64
	rows deltafile.Rows
}

// NewBudget returns a budget of so many bytes in each delta. The priority of a
// changed entity is asked for each delta and held to between 1/1024 and 1024: one
// of 2 is sent about twice as often as one of 1. With a nil function all have 1.
// It must not call v or the budget.
func NewBudget(v *View, bytes int, priority func(entity.ID) float64) *Budget {
	b := &Budget{view: v, priority: priority, stream: v.source.streams.Add(1)}
	b.SetBytes(bytes)
	return b
}

// SetBytes changes the size of the deltas to come.
func (b *Budget) SetBytes(bytes int) {
	if bytes < 1 {
		mistake("a budget of %d bytes would send nothing; pass 1 or more", bytes)
	}
	b.bytes = bytes
}

// Deferred returns how many entities the last delta left for later.
func (b *Budget) Deferred() int { return b.deferred }

// Complete returns the latest capture of which a replica has every change once it
// has applied the last delta. It is that delta's own cursor if nothing was left.
// Compare it with [Cursor.Before] to hold a message back until its state is there.
func (b *Budget) Complete() Cursor { return b.complete }

// Encode is AppendEncode into a new slice.
func (b *Budget) Encode(acked Cursor) (data []byte, next Cursor, err error) {
	return b.AppendEncode(nil, acked)
}

// AppendEncode is [View.AppendEncode] within the budget. The cursor must be the
// latest that the client is known to have reached, as the budget learns from it
// what has arrived: an earlier one than before is [ErrCursor].
func (b *Budget) AppendEncode(buf []byte, acked Cursor) (data []byte, next Cursor, err error) {
	v := b.view
	v.lock.Lock()
	defer v.lock.Unlock()
	from, err := v.start(acked, b.stream)
	if err != nil {
		return buf, acked, err
	}
	if from == 0 && (b.acked > 0 || b.started < max(v.reset, 1) || b.seq < v.source.floor) {
		b.restart()
	} else if from != b.acked && !b.acknowledge(from) {
		return buf, acked, failf(ErrCursor, "cursor %v is not one that this budget awaits; start again from the zero cursor", acked)
	}
	if b.seq != v.seq {
		b.collect()
		b.fill(from)
		b.launch(from)
	}
	return append(buf, b.data...), v.source.cursor(b.stream, b.seq), nil
}

// restart takes the client to have nothing.
func (b *Budget) restart() {
	if b.seq == b.view.seq { // one cursor must not stand for two deltas
		b.stream = b.view.source.streams.Add(1)
	}
	b.started, b.acked, b.seq = b.view.seq, 0, 0
	b.debts, b.flights = b.debts[:0], b.flights[:0]
}

// acknowledge settles what the delta that ended at seq carried.
func (b *Budget) acknowledge(seq uint64) bool {
	at, ok := slices.BinarySearchFunc(b.flights, seq, func(f flight, seq uint64) int { return cmp.Compare(f.seq, seq) })
	if !ok {
		return false
	}
	rows, kept := b.flights[at].rows, b.debts[:0]
	for _, d := range b.debts {
		for len(rows) > 0 && rows[0].Page < d.index/64 {
			rows = rows[1:]
		}
		if len(rows) > 0 && rows[0].Page == d.index/64 && rows[0].Bits>>(d.index%64)&1 != 0 && d.omitted < seq {
			d.known, d.unacked = seq, 0
		}
		if d.changed > d.known {
			kept = append(kept, d)
		}
	}
	b.debts, b.acked = kept, seq
	b.land(at + 1)
	return true
}

// land drops the oldest n flights, and leaves their memory behind the others.
func (b *Budget) land(n int) {
	for i := range b.flights[n:] {
		b.flights[i], b.flights[i+n] = b.flights[i+n], b.flights[i]
	}
	b.flights = b.flights[:len(b.flights)-n]
}

// collect adds to the debts what changed in the view since the last delta.
func (b *Budget) collect() {
	v := b.view
	v.encoder.picks = v.appendPicks(v.encoder.picks[:0], b.seq)
	old, merged := b.debts, b.spare[:0]
	for i := range v.encoder.picks {
		p := &v.encoder.picks[i]
		changed, _ := v.measure(p)
		for _, index := range (deltafile.Rows{{Page: p.page, Bits: changed}}).All() {
			for ; len(old) > 0 && old[0].index < index; old = old[1:] {
				merged = append(merged, old[0])
			}
			d := debt{index: index, known: b.seq, sent: cmp.Or(b.seq, v.seq-1)}
			if len(old) > 0 && old[0].index == index {
				d, old = old[0], old[1:]
			}
			if d.changed = v.seq; (p.whole|p.gone)>>(index%64)&1 != 0 {
				d.flipped = v.seq
			}
			d.level = p.levelOf(index)
			merged = append(merged, d)
		}
	}
	b.debts, b.spare = append(merged, old...), b.debts
}

// launch records the delta that fill has made.
func (b *Budget) launch(from uint64) {
	s := b.view.source
	b.seq, b.deferred = s.now.seq, len(b.debts)-len(b.sorted)
	expired := 0
	for expired < len(b.flights) && (b.flights[expired].seq < s.floor || len(b.flights)-expired > s.history) {
		expired++
	}
	b.land(expired)
	b.flights = slices.Grow(b.flights, 1)[:len(b.flights)+1]
	f := &b.flights[len(b.flights)-1]
	f.seq, f.rows = b.seq, f.rows[:0]
	chosen, complete := b.sorted, b.seq
	for i := range b.debts {
		d := &b.debts[i]
		if len(chosen) == 0 || chosen[0] != i {
			if complete = min(complete, d.known); from == 0 {
				d.omitted = b.seq
			}
			continue
		}
		chosen, f.rows = chosen[1:], f.rows.With(d.index/64, 1<<(d.index%64))
		if from > 0 { // each whole state removes what it lacks, so they should all choose alike
			d.sent, d.unacked = b.seq, cmp.Or(d.unacked, b.seq)
		}
	}
	b.complete = s.cursor(b.stream, complete)
}

func (p *pick) levelOf(index uint32) level {
	switch bit := uint64(1) << (index % 64); {
	case p.visible&bit == 0:
		return hidden
	case p.owned&bit == 0:
		return shown
	}
	return owned
}

// pick returns the pick that pays d.
func (d *debt) pick() pick {
	p, bit := pick{page: d.index / 64, since: d.known}, uint64(1)<<(d.index%64)
	switch d.level {
	case hidden:
		p.gone = bit
	case shown:
		p.visible = bit
	case owned:
		p.visible, p.owned = bit, bit
	}
	if d.flipped > d.known {
		p.whole = p.visible
	}
	return p
}

// urgency grows without bound until a delta with the debt is acknowledged.
func (b *Budget) urgency(d *debt) float64 {
	const most = 1024
	s, since, priority := b.view.source, d.sent, 1.0
	if d.unacked != 0 && d.unacked < b.acked {
		since = max(d.known, b.started-1) // lost once, so sending it no longer ends its wait
	}
	if b.priority != nil {
		if d.level == hidden {
			priority = most
		} else if priority = min(b.priority(handle.New(d.index, s.generation(d.index))), most); !(priority >= 1.0/most) {
			priority = 1.0 / most
		}
	}
	return priority * float64(s.now.seq-since)
}
