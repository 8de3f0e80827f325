package delta

import (
	"cmp"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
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
	budgetRef
	view     *View
	bytes    int
	priority func(entity.ID) float64
	knows    func(store.Role, string) bool // as in netseam.Order

	stream    uint64
	started   uint64 // the capture at which the client was last taken to have nothing
	collected uint64 // the ledger has the changes up to this capture
	acked     uint64
	seq       uint64 // of the last delta
	data      []byte
	next      Cursor
	complete  Cursor
	deferred  int

	ledger   ledger
	urged    map[uint32]uint64 // by index: the last delta before it was urged
	required map[uint32]uint64 // the same for require
	flights  []flight          // oldest first

	scale   float64        // how many estimated bytes fit in a real one
	roomFor int            // how many entities like those of the last delta would fit; 0 if it left any
	sweep   uint32         // the page at which the next look at the backlog starts
	reached uint32         // what sweep becomes when the delta in the making is launched
	recent  deltafile.Rows // of the last delta, and of those lost since; in no order
}

type budgetRef = store.Ref[netseam.Budget[Cursor]]

// flight is a delta that may yet be acknowledged.
type flight struct {
	seq   uint64
	rows  deltafile.Rows
	whole bool
}

// NewBudget returns a budget of so many bytes in each delta. The priority of a
// changed entity is asked for each delta and held to between 1/1024 and 1024: one
// of 2 is sent about twice as often as one of 1. With a nil function all have 1.
// In a backlog of over 16,384 entities, each delta asks about that many, in turn.
// The function must not call the budget.
func NewBudget(v *View, bytes int, priority func(entity.ID) float64) *Budget {
	b := &Budget{view: v, priority: priority, stream: v.source.streams.Add(1), scale: 1}
	b.budgetRef = store.RefTo(&netseam.Budget[Cursor]{CompleteFor: b.completeFor, Delivered: b.delivered, Require: b.require})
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

// completeFor implements netseam.Budget.CompleteFor.
func (b *Budget) completeFor(e entity.ID) Cursor {
	if last := len(b.flights) - 1; last >= 0 && b.flights[last].rows.Has(e.Index()) {
		return b.next
	}
	return b.knownOf(e)
}

// delivered implements netseam.Budget.Delivered.
func (b *Budget) delivered(e entity.ID) Cursor {
	if b.acked == 0 {
		return Cursor{}
	}
	return b.knownOf(e)
}

func (b *Budget) knownOf(e entity.ID) Cursor {
	known := b.collected
	if d := b.ledger.debtAt(e.Index()); d != nil {
		known = d.known
	}
	if known == 0 || b.seq == 0 {
		return Cursor{}
	}
	return Cursor{run: b.next.run, epoch: b.next.epoch, stream: b.stream, seq: known}
}

// Urge puts e ahead of all other entities, until the client has acknowledged it as
// of the next delta. Use it for an entity that a waiting message names.
func (b *Budget) Urge(e entity.ID) {
	if !e.IsLocal() && !e.IsZero() {
		if b.urged == nil {
			b.urged = map[uint32]uint64{}
		}
		b.urged[e.Index()] = b.seq
	}
}

// require implements netseam.Budget.Require.
func (b *Budget) require(e entity.ID) {
	if !e.IsLocal() && !e.IsZero() {
		if b.required == nil {
			b.required = map[uint32]uint64{}
		}
		b.required[e.Index()] = b.seq
	}
}

// Encode is AppendEncode into a new slice.
func (b *Budget) Encode(acked Cursor) (data []byte, next Cursor, err error) {
	return b.AppendEncode(nil, acked)
}

// AppendEncode is [View.AppendEncode] within the budget. The cursor must be the
// latest that the client is known to have reached, as the budget learns from it
// what has arrived: an earlier one than before is [ErrCursor].
func (b *Budget) AppendEncode(buf []byte, acked Cursor) (data []byte, next Cursor, err error) {
	return b.appendEncode(buf, acked, nil)
}

func (b *Budget) appendEncode(buf []byte, acked Cursor, client *deltafile.Meter) (data []byte, next Cursor, err error) {
	v := b.view
	from, err := v.start(acked, b.stream)
	if err != nil {
		return buf, acked, err
	}
	if from.seq == 0 && (b.acked > 0 || b.started < max(v.reset, 1) || b.collected < v.source.floor) {
		b.restart()
	}
	at, awaited := slices.BinarySearchFunc(b.flights, from.seq, func(f flight, seq uint64) int { return cmp.Compare(f.seq, seq) })
	if !awaited && from.seq != b.acked {
		return buf, acked, failf(ErrCursor, "cursor %v is not one that this budget awaits; start again from the zero cursor", acked)
	}
	e := v.source.encoders.borrow()
	defer v.source.encoders.giveBack(e)
	b.collect(e)
	if awaited {
		b.acknowledge(at)
	}
	if b.seq != v.seq {
		b.fill(e, from)
		v.source.count(client, e.costs, len(b.data))
		b.launch(e.picks, from.seq == 0)
	}
	return append(buf, b.data...), b.next, nil
}

// restart takes the client to have nothing.
func (b *Budget) restart() {
	if b.seq == b.view.seq { // one cursor must not stand for two deltas
		b.stream = b.view.source.streams.Add(1)
	}
	b.started, b.collected, b.acked, b.seq = b.view.seq, 0, 0, 0
	b.ledger, b.flights = ledger{}, b.flights[:0]
	b.sweep, b.recent, b.urged = 0, b.recent[:0], nil
	for index := range b.required {
		b.required[index] = 0
	}
}

// collect adds to the ledger what changed in the view since the last call.
func (b *Budget) collect(e *encoder) {
	v := b.view
	if b.collected == v.seq {
		return
	}
	untouched := past{known: b.collected, sent: cmp.Or(b.collected, v.seq-1)}
	e.picks = v.appendPicks(e.picks[:0], span{since: b.collected})
	b.ledger.touch()
	for i := range e.picks {
		p := &e.picks[i]
		if changed := v.changedIn(p); changed != 0 {
			b.ledger.owe(p.page, changed, v.seq, untouched)
		}
	}
	b.collected = v.seq
}

// acknowledge settles what one of the flights carried.
func (b *Budget) acknowledge(at int) {
	arrived := b.flights[at]
	for _, w := range arrived.rows {
		for _, later := range b.flights[at+1:] {
			if !later.whole {
				break
			}
			w.Bits &= later.rows.At(w.Page) // it may arrive too, and remove what it lacks
		}
		b.ledger.amend(w.Page, w.Bits, func(d *debt) { b.settle(d, arrived.seq) })
	}
	for _, lost := range b.flights[:at] {
		b.recent = append(b.recent, lost.rows...)
	}
	b.acked = arrived.seq
	b.land(at + 1)
}

// settle leaves of a debt what the client lacks once it has it as of a capture.
func (b *Budget) settle(d *debt, seq uint64) {
	if d.known >= seq { // an earlier delta settled it, and it has changed again
		return
	}
	if d.changed <= seq {
		d.indices = 0
		return
	}
	if unsure := d.indices &^ d.latest; unsure != 0 {
		w := b.view.wordAt(d.page)
		var p pick
		b.view.pickAll(&p, &w, span{since: seq})
		p.narrow(unsure)
		d.indices = d.latest | b.view.changedIn(&p)
	}
	if b.next.packing == packed {
		d.prior = d.known
	}
	d.known, d.unacked = seq, 0
}

// land drops the oldest n flights, and leaves their memory behind the others.
func (b *Budget) land(n int) {
	if n == 0 {
		return
	}
	for i := range b.flights[n:] {
		b.flights[i], b.flights[i+n] = b.flights[i+n], b.flights[i]
	}
	b.flights = b.flights[:len(b.flights)-n]
}

// launch records the delta that fill has made.
func (b *Budget) launch(picks []pick, whole bool) {
	s := b.view.source
	b.seq = s.now.seq
	expired := 0
	for expired < len(b.flights) && (b.flights[expired].seq < s.floor || len(b.flights)-expired > s.history) {
		expired++
	}
	b.land(expired)
	b.flights = slices.Grow(b.flights, 1)[:len(b.flights)+1]
	f := &b.flights[len(b.flights)-1]
	*f = flight{seq: b.seq, rows: f.rows[:0], whole: whole}
	for i := range picks {
		f.rows = f.rows.With(picks[i].page, picks[i].visible|picks[i].gone)
	}
	b.deferred = b.ledger.entities - f.rows.Len()
	b.complete = b.next
	b.roomFor = int(min(float64(b.ledger.entities)*float64(b.bytes)/float64(len(b.data)), math.MaxInt32))
	if b.deferred > 0 {
		b.roomFor = 0
		b.complete = s.cursor(b.stream, b.ledger.earliestWithout(picks, b.seq))
	}
	if whole { // each whole state removes what it lacks, so they should all choose alike
		return
	}
	b.sweep, b.recent = b.reached, append(b.recent[:0], f.rows...)
	for _, w := range f.rows {
		b.ledger.markSent(w.Page, w.Bits, b.seq)
	}
}
