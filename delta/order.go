package delta

// This file encodes a view for its callers: Encode, AppendEncode and package netsync.

import (
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

type (
	sourceRecord = netseam.Source[View, Budget, Cursor, Usage]
	sourceRef    = store.Ref[sourceRecord]
	order        = netseam.Order[View, Budget, Cursor]
)

// largeState is the size in format 1 from which a whole state is worth writing later.
const largeState = 256 << 10

// encoding is a delta and the cursor at its end.
type encoding struct {
	written
	next  Cursor
	size  int            // of the data, or an estimate
	later func() written // if not nil, the delta is yet to be written
}

type written struct {
	data  []byte
	costs []deltafile.Cost
}

// Encode returns what changed in the view from c up to the source's last
// [Source.Capture], and the cursor of that capture in this view. Callers with the
// same cursor share one encoding: data may be kept, but must not be changed.
func (v *View) Encode(c Cursor) (data []byte, next Cursor, err error) {
	d, err := v.encode(order{From: c, Shared: true}, false)
	return d.Data, d.Next, err
}

// AppendEncode is Encode that appends to buf and shares nothing. After an error
// it returns buf and c.
func (v *View) AppendEncode(buf []byte, c Cursor) (data []byte, next Cursor, err error) {
	d, err := v.encode(order{From: c, Buffer: buf}, false)
	return d.Data, d.Next, err
}

// encodeOrder implements netseam.Source.Encode.
func (s *Source) encodeOrder(o order) (netseam.Delta[Cursor], error) {
	if o.Budget == nil {
		return o.View.encode(o, true)
	}
	o.Budget.knows = o.Knows
	data, next, err := o.Budget.appendEncode(o.Buffer, o.From, o.Meter)
	return netseam.Delta[Cursor]{Data: data, Next: next, Size: len(data)}, err
}

// encode leaves a large whole state for later if it may.
func (v *View) encode(o order, mayWait bool) (netseam.Delta[Cursor], error) {
	s := v.source
	from, err := v.start(o.From, v.stream)
	if err != nil {
		return netseam.Delta[Cursor]{Data: o.Buffer, Next: o.From}, err
	}
	var made encoding
	if o.Shared {
		made = v.sharedEncoding(from, mayWait)
	} else {
		e := s.encoders.borrow()
		defer s.encoders.giveBack(e)
		made = v.encodeWith(e, o.Buffer, from, mayWait)
	}
	if made.later == nil {
		s.count(o.Meter, made.costs, made.size)
		return netseam.Delta[Cursor]{Data: made.data, Next: made.next, Size: made.size}, nil
	}
	later := s.counting(made.later, o.Meter)
	if !mayWait {
		return netseam.Delta[Cursor]{Data: later(), Next: made.next}, nil
	}
	return netseam.Delta[Cursor]{Next: made.next, Later: later, Size: made.size}, nil
}

// counting returns a function that gets a delta written, and counts it once.
func (s *Source) counting(write func() written, client *deltafile.Meter) func() []byte {
	return sync.OnceValue(func() []byte {
		w := write()
		s.count(client, w.costs, len(w.data))
		return w.data
	})
}

func (v *View) sharedEncoding(from Cursor, mayWait bool) encoding {
	v.lock.Lock()
	defer v.lock.Unlock()
	if known, ok := v.shared[from]; ok {
		return known
	}
	e := v.source.encoders.borrow()
	defer v.source.encoders.giveBack(e)
	made := v.encodeWith(e, e.buf[:0], from, mayWait)
	if made.later == nil {
		e.buf = made.data
		made.written = written{slices.Clip(slices.Clone(made.data)), slices.Clone(made.costs)}
	}
	if v.shared == nil {
		v.shared = map[Cursor]encoding{}
	}
	v.shared[from] = made
	return made
}

// encodeWith appends a delta to buf, unless it is left for later. The costs are the encoder's.
func (v *View) encodeWith(e *encoder, buf []byte, from Cursor, mayWait bool) encoding {
	e.picks = v.appendPicks(e.picks[:0], span{from.seq, from.prior})
	next := e.plan(v, v.stream, from)
	if mayWait && from.seq == 0 && from.packing == packed {
		if size := e.plainSize(); size >= largeState {
			return encoding{next: next, size: size, later: e.freeze(v.source)}
		}
	}
	data := e.write(buf, v.source)
	return encoding{written: written{data, e.costs}, next: next, size: len(data) - len(buf)}
}
