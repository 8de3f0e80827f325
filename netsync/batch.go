package netsync

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// batch is the events of one message.
type batch struct {
	update uint64 // whose state gives their handles their meaning
	events []received
	size   int // on the wire, or in memory divided by maxGrowth if that is more
}

// received is a decoded event.
type received struct {
	index int // in the catalog
	value unsafe.Pointer
	named []entity.ID
}

func (r received) namesEntities() bool { return len(r.named) > 0 }

func (b batch) namesEntities() bool { return slices.ContainsFunc(b.events, received.namesEntities) }

// maxGrowth times the limit on a message is what its events may take in memory.
// Plain data grows less; a type with a marshaler of its own can grow without end.
const maxGrowth = 32

// readBatch decodes at most maxEvents events.
func (c catalog) readBatch(r *wire.Reader, fromClient bool, maxEvents, maxMessage int) (batch, error) {
	b := batch{size: r.Len(), update: r.Uint()}
	allowed := maxGrowth * codec.Allowance(maxMessage)
	room := allowed
	for more := true; more; more = r.Err() == nil && r.Len() > 0 {
		if len(b.events) >= maxEvents {
			return b, fmt.Errorf("%w: too many events a second", ErrLimit)
		}
		index := r.Uint()
		if index >= uint64(len(c)) || c[index].fromClient != fromClient {
			r.Failf("event %d is not one that this end may send", index)
			break
		}
		value := c[index].decode(r, &room)
		b.events = append(b.events, received{int(index), value, c[index].named(value)})
	}
	if errors.Is(r.Err(), codec.ErrGrowth) {
		return b, fmt.Errorf("%w: the events of one message take more than %d bytes in memory", ErrLimit, allowed)
	}
	b.size = max(b.size, int((allowed-room)/maxGrowth))
	return b, finish(r)
}

// inlets delivers events to a group. It runs parallel to the catalog.
type inlets []inlet

func (c catalog) inlets(g *group.Group, fromClient bool) inlets {
	made := make(inlets, len(c))
	for i, e := range c {
		if e.fromClient == fromClient {
			made[i] = e.inlet(g)
		}
	}
	return made
}

// dropped counts the events that lost their meaning after they were delivered.
func (all inlets) dropped() (n int) {
	for _, in := range all {
		if in.dropped != nil {
			n += in.dropped()
		}
	}
	return n
}
