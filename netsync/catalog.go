package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// catalog is the declared events in order of name. The wire calls each by its index.
type catalog []Event

func newCatalog(declared []Event) catalog {
	c := slices.SortedFunc(slices.Values(declared), func(a, b Event) int { return cmp.Compare(a.name, b.name) })
	for i, e := range c {
		if e.codec == nil {
			panic("netsync: a zero Event; make one with FromClient or FromServer")
		}
		for _, other := range c[:i] {
			if other.name == e.name || other.codec.Type() == e.codec.Type() {
				panic(fmt.Sprintf("netsync: events %q (%v) and %q (%v) clash; give each a name and a type of its own",
					other.name, other.codec.Type(), e.name, e.codec.Type()))
			}
		}
	}
	return c
}

func (c catalog) encode() []byte {
	buf := wire.AppendArray(nil, len(c))
	for _, e := range c {
		buf = wire.AppendBool(wire.AppendString(wire.AppendArray(buf, 3), e.name), e.fromClient)
		buf = e.codec.Shape().Append(buf)
	}
	return buf
}

// compare names the first event that a client's encoded catalog has differently.
func (c catalog) compare(encoded []byte) error {
	r := wire.NewReader(encoded)
	count := r.Array()
	for i := range count {
		r.ArrayOf(3)
		name, fromClient, shape := string(r.StringBytes()), r.Bool(), codec.ReadShape(&r)
		switch {
		case r.Err() != nil:
			return finish(&r)
		case i == len(c) || name < c[i].name:
			return fmt.Errorf("%w: only the client has the event %q", ErrSchema, name)
		case name > c[i].name:
			return fmt.Errorf("%w: only the server has the event %q", ErrSchema, c[i].name)
		case fromClient != c[i].fromClient:
			return fmt.Errorf("%w: the event %q goes in opposite directions", ErrSchema, name)
		}
		if diff := c[i].codec.Shape().Diff(shape); diff != "" {
			return fmt.Errorf("%w: the event %q, seen from the server: %s", ErrSchema, name, diff)
		}
	}
	if err := finish(&r); err != nil || count == len(c) {
		return err
	}
	return fmt.Errorf("%w: only the server has the event %q", ErrSchema, c[count].name)
}

// batch is the events of one message.
type batch struct {
	update     uint64 // whose state they wait for
	deliveries []delivery
	hasHandles bool
	size       int // on the wire, or in memory divided by maxGrowth if that is more
}

// maxGrowth times the limit on a message is what its events may take in memory.
// Plain data grows less; a type with a marshaler of its own can grow without end.
const maxGrowth = 32

// readBatch decodes at most maxEvents events. The sender is zero for the server.
func (c catalog) readBatch(r *wire.Reader, sender ClientID, maxEvents, maxMessage int) (batch, error) {
	b := batch{size: r.Len(), update: r.Uint()}
	allowed := maxGrowth * codec.Allowance(maxMessage)
	room := allowed
	for more := true; more; more = r.Err() == nil && r.Len() > 0 {
		if len(b.deliveries) >= maxEvents {
			return b, fmt.Errorf("%w: too many events a second", ErrLimit)
		}
		if index := r.Uint(); index < uint64(len(c)) && c[index].fromClient == (sender != 0) {
			b.deliveries = append(b.deliveries, c[index].decode(r, sender, &room))
			b.hasHandles = b.hasHandles || c[index].codec.HasHandles()
		} else {
			r.Failf("event %d is not one that this end may send", index)
		}
	}
	if errors.Is(r.Err(), codec.ErrGrowth) {
		return b, fmt.Errorf("%w: the events of one message take more than %d bytes in memory", ErrLimit, allowed)
	}
	b.size = max(b.size, int((allowed-room)/maxGrowth))
	return b, finish(r)
}

func (b batch) deliver(g *group.Group) {
	for _, deliver := range b.deliveries {
		deliver(g)
	}
}

// posted is an event that has been encoded, after its index, but not yet sent.
type posted struct {
	data       []byte
	hasHandles bool
	after      delta.Cursor // the first capture that it could have been sent with
}

// collector gathers the events that one end has to send.
type collector struct {
	catalog catalog
	taps    []tap // nil for the events that go the other way
}

func (c catalog) collector(g *group.Group, client bool) *collector {
	taps := make([]tap, len(c))
	for i, e := range c {
		if e.fromClient == client {
			taps[i] = e.tap(g)
		}
	}
	return &collector{catalog: c, taps: taps}
}

// collect passes on the new events, and returns an error for each that cannot
// be encoded in limit bytes.
func (c *collector) collect(limit int, post func(to ClientID, event posted)) error {
	var errs []error
	for i, t := range c.taps {
		if t == nil {
			continue
		}
		e := &c.catalog[i]
		missed := t.drain(func(to ClientID, event unsafe.Pointer) {
			data, err := e.codec.AppendShared(wire.AppendUint(nil, uint64(i)), event)
			switch {
			case err != nil:
				errs = append(errs, fmt.Errorf("%w: %q: %w", ErrEvent, e.name, err))
			case len(data) > limit:
				errs = append(errs, fmt.Errorf("%w: %q takes %d bytes, and the limit is %d", ErrEvent, e.name, len(data), limit))
			default:
				post(to, posted{data: data, hasHandles: e.codec.HasHandles()})
			}
		})
		if missed > 0 {
			errs = append(errs, fmt.Errorf("%w: %q: %d were cleared or over the group's event limit", ErrEvent, e.name, missed))
		}
	}
	return errors.Join(errs...)
}

func (c *collector) close() {
	for _, t := range c.taps {
		if t != nil {
			t.close()
		}
	}
}

// sendEvents queues events in as few messages of at most limit bytes as hold them.
func sendEvents(l *line, update uint64, events []posted, limit int) {
	var msg []byte
	for _, event := range events {
		if msg != nil && len(msg)+len(event.data) > limit {
			l.send(outgoing{msg: msg})
			msg = nil
		}
		if msg == nil {
			msg = appendEventsHead(nil, update)
		}
		msg = append(msg, event.data...)
	}
	if msg != nil {
		l.send(outgoing{msg: msg})
	}
}
