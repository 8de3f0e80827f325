package netsync

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// batch is the events of one message.
type batch struct {
	update     uint64 // whose state gives their handles their meaning
	events     []received
	unreliable bool
	size       int // on the wire, or in memory divided by maxGrowth if that is more
}

// received is a decoded event.
type received struct {
	index int // in the catalog
	value unsafe.Pointer
	named []entity.ID
}

func (r received) namesEntities() bool { return len(r.named) > 0 }

func (b batch) namesEntities() bool { return slices.ContainsFunc(b.events, received.namesEntities) }

// appendApart appends b as up to two batches, so that its events that name no entity
// need not wait with those that do.
func (b batch) appendApart(list []batch) []batch {
	namesNone := func(event received) bool { return !event.namesEntities() }
	if !b.namesEntities() || !slices.ContainsFunc(b.events, namesNone) {
		return append(list, b)
	}
	free, naming := b, b
	free.events = slices.DeleteFunc(slices.Clone(b.events), received.namesEntities)
	naming.events = slices.DeleteFunc(slices.Clone(b.events), namesNone)
	free.size = 0 // the other stays at least as long
	return append(list, free, naming)
}

// maxGrowth times the limit on a message is what its events may take in memory.
// Plain data grows less; a type with a marshaler of its own can grow without end.
const maxGrowth = 32

var errRate = fmt.Errorf("%w: too many events a second", ErrLimit)

// readBatch decodes at most maxEvents events. If there are more, it returns those and errRate.
func readBatch(r *wire.Reader, known []knownEvent, fromClient bool, maxEvents, maxMessage int) (batch, error) {
	b := batch{size: r.Len(), update: readCount(r)}
	allowed := maxGrowth * codec.Allowance(maxMessage)
	room := allowed
	for more := true; more; more = r.Err() == nil && r.Len() > 0 {
		if len(b.events) >= maxEvents {
			return b, errRate
		}
		index := readCount(r)
		if index >= uint64(len(known)) || known[index].fromClient != fromClient {
			r.Failf("event %d is not one that this end may send", index)
			break
		}
		e := &known[index]
		value := e.decode(r, &room)
		b.events = append(b.events, received{e.index, value, e.named(value)})
		b.size = max(b.size, int((allowed-room)/maxGrowth))
	}
	if errors.Is(r.Err(), codec.ErrGrowth) {
		return b, fmt.Errorf("%w: the events of one message take more than %d bytes in memory", ErrLimit, allowed)
	}
	return b, finish(r)
}

// decode reads a value in any spelling. An error is left in the reader.
func (e *knownEvent) decode(r *wire.Reader, room *codec.Allowance) unsafe.Pointer {
	if err := room.Spend(1, e.codec.Size()); err != nil {
		r.Fail(err)
	}
	data := definiteItem(r)
	value := e.allocate()
	if r.Err() != nil {
		return value
	}
	data, err := expand(e.shape, data)
	switch {
	case err != nil:
	case e.upgrade != nil:
		upgrade := *e.upgrade
		upgrade.Allowance = room
		err = upgrade.Decode(data, value, codec.DefaultDepth)
	default:
		err = e.codec.ReadWithin(new(wire.NewReader(data)), value, room)
	}
	if err != nil {
		r.Fail(fmt.Errorf("the event %q: %w", e.name, err))
	}
	return value
}

// definiteItem reads an item, and gives every length in it, which a streaming encoder leaves open.
func definiteItem(r *wire.Reader) []byte {
	ahead := *r
	if item := ahead.Item(); !errors.Is(ahead.Err(), wire.ErrIndefinite) {
		*r = ahead
		return item
	}
	var raw cbor.RawMessage
	_, err := decoding.UnmarshalFirst(r.Rest(), &raw)
	if err == nil {
		r.Take(uint64(len(raw)))
		raw, err = wire.Definite(raw, codec.DefaultDepth)
	}
	if err != nil {
		r.Fail(err)
	}
	return raw
}

// inlets puts events into a group.
type inlets struct {
	group *group.Group
	each  []inlet // parallel to the catalog
}

func (c catalog) inlets(g *group.Group, fromClient bool) inlets {
	made := inlets{g, make([]inlet, len(c))}
	for i, e := range c {
		if e.fromClient == fromClient {
			made.each[i] = e.inlet(g)
		}
	}
	return made
}

func (all inlets) deliver(event received, sender ClientID) {
	in := &all.each[event.index]
	in.deliver(sender, event.value)
	if port := all.inOrder(); port != nil {
		port.Deliver(Received{sender, in.box(event.value), event.named})
	}
}

func (all inlets) send(event received, sender ClientID) {
	in := &all.each[event.index]
	in.send(sender, event.value)
	if all.inOrder() != nil {
		events.Send(all.group, Received{sender, in.box(event.value), event.named})
	}
}

// inOrder returns the channel of [Received], or nil if the game has not made it.
func (all inlets) inOrder() store.Port[Received] {
	port := store.PortOf[Received](all.group)
	if port == nil {
		return nil
	}
	port.Connect(func(r *Received) []entity.ID { return r.named })
	return port
}

// hasten has events.Frame return the delivered events now, and not after the next Step.
func (all inlets) hasten() {
	for _, in := range all.each {
		if in.hasten != nil {
			in.hasten()
		}
	}
	if port := all.inOrder(); port != nil {
		port.Hasten()
	}
}

// drop drops the delivered events that name a voided entity.
func (all inlets) drop(voids func(entity.ID) bool) {
	for _, in := range all.each {
		if in.drop != nil {
			in.drop(voids)
		}
	}
	if port := all.inOrder(); port != nil {
		port.Drop(voids)
	}
}

// dropped counts the events that lost their meaning after they were delivered.
func (all inlets) dropped() (n int) {
	for _, in := range all.each {
		if in.dropped != nil {
			n += in.dropped()
		}
	}
	return n
}
