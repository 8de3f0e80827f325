package netsync

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// posted is an event that has been encoded but not yet sent.
type posted struct {
	to         ClientID
	index      int // in the catalog
	data       []byte
	named      []entity.ID
	unreliable bool
	turn       store.Turn
	compact    *posted // the same in that spelling, once a client has needed it
}

func (p *posted) with(index int, data []byte) *posted {
	changed := *p
	changed.index, changed.data, changed.compact = index, data, nil
	return &changed
}

func (p *posted) compacted(shape *codec.Shape) *posted {
	if p.compact == nil {
		p.compact = p.with(p.index, compact(shape, p.data))
	}
	return p.compact
}

// size returns the bytes that it takes in a message.
func (p *posted) size() int {
	var room [9]byte
	return len(wire.AppendUint(room[:0], uint64(p.index))) + len(p.data)
}

// collector gathers the events that one end has to send.
type collector struct {
	catalog catalog
	outlets []outlet // zero for the events that go the other way
}

func (c catalog) collector(g *group.Group, fromClient bool) *collector {
	made := &collector{catalog: c, outlets: make([]outlet, len(c))}
	for i, e := range c {
		if e.fromClient == fromClient {
			made.outlets[i] = e.outlet(g)
		}
	}
	return made
}

// collect returns the new events in the order sent, and an error for each that
// cannot be encoded in limit bytes.
func (c *collector) collect(limit int) ([]*posted, error) {
	var collected []*posted
	var errs []error
	for i, out := range c.outlets {
		if out.drain == nil {
			continue
		}
		e := &c.catalog[i]
		missed := out.drain(func(to ClientID, value unsafe.Pointer, turn store.Turn) {
			data, err := e.encode(nil, value)
			event := &posted{to: to, index: i, data: data, unreliable: e.unreliable, turn: turn}
			switch {
			case err != nil:
				errs = append(errs, e.errUnsendable(err))
			case event.size() > limit:
				errs = append(errs, e.errTooLong(event, limit))
			default:
				event.named = e.named(value)
				collected = append(collected, event)
			}
		})
		if missed > 0 {
			errs = append(errs, fmt.Errorf("%w: %q: %d were cleared or over the group's event limit", ErrEvent, e.name, missed))
		}
	}
	slices.SortStableFunc(collected, func(a, b *posted) int { return a.turn.Compare(b.turn) })
	return collected, errors.Join(errs...)
}

func (e *Event) errUnsendable(cause error) error {
	return fmt.Errorf("%w: %q: %w", ErrEvent, e.name, cause)
}

func (e *Event) errTooLong(event *posted, limit int) error {
	return fmt.Errorf("%w: %q takes %d bytes, and the limit is %d", ErrEvent, e.name, event.size(), limit)
}

// drop drops the events that name a voided entity and have yet to be collected.
func (c *collector) drop(voids func(entity.ID) bool) {
	for _, out := range c.outlets {
		if out.drop != nil {
			out.drop(voids)
		}
	}
}

// dropped counts the events that lost their meaning before they were collected.
func (c *collector) dropped() (n int) {
	for _, out := range c.outlets {
		if out.dropped != nil {
			n += out.dropped()
		}
	}
	return n
}

func (c *collector) close() {
	for _, out := range c.outlets {
		if out.close != nil {
			out.close()
		}
	}
}

// packer queues events on a line in as few messages of at most limit bytes as hold them.
type packer struct {
	line   *line
	kind   uint64
	limit  int
	update uint64
	msg    []byte
}

func unreliablePacker(l *line, limit int) packer {
	return packer{line: l, kind: kindUnreliable, limit: min(limit, maxDatagram)}
}

func (p *packer) add(update uint64, event *posted) {
	if update != p.update || len(p.msg)+event.size() > p.limit {
		p.flush()
	}
	if p.msg == nil {
		p.msg, p.update = appendHead(nil, p.kind, update), update
	}
	p.msg = append(wire.AppendUint(p.msg, uint64(event.index)), event.data...)
}

func (p *packer) flush() {
	switch {
	case p.msg == nil:
	case p.kind == kindUnreliable:
		p.line.sendUnreliably(p.msg)
	default:
		p.line.send(outgoing{msg: p.msg})
	}
	p.msg = nil
}
