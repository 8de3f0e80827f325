package netsync

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/store"
)

// receive handles what has arrived. An error ends the session.
func (c *Client) receive(now time.Time) error {
	s := c.session
	ended := s.ended() // first, so that no message comes between the two
	for _, a := range s.inbox.take() {
		s.heard = now
		s.sort(a)
	}
	if s.pinged.Swap(false) {
		s.heard = now
	}
	if s.line != nil {
		c.maxMessage = s.maxMessage - maxEventsHead
		if err := c.catchUp(s, now); err != nil {
			return err
		}
	}
	switch {
	case ended != nil:
		return ended
	case now.Sub(s.heard) > c.config.Timeout:
		return fmt.Errorf("%w: nothing from the server for %v", ErrTimeout, c.config.Timeout)
	case s.heldBytes() > c.config.MaxMessage:
		return fmt.Errorf("%w: more than %d bytes wait for a message that has not come", ErrLimit, c.config.MaxMessage)
	}
	return nil
}

// stride is what one Update has taken from a session.
type stride struct {
	from      progress
	states    []arrival // those applied
	batches   []batch
	delivered []batch // without the events that were dropped
	dropped   int
}

// catchUp applies the states that wait, and delivers the events that they make ready.
func (c *Client) catchUp(s *session, now time.Time) error {
	if len(s.states)+len(s.batches) == 0 {
		return nil
	}
	if c.unsettled == 0 && rollback.InTransaction(c.record) {
		c.replica.Mark()
	}
	c.unsettled++
	taken := &stride{from: s.progress}
	defer rollback.AfterTransaction(c.record, func(kept bool) { c.settle(s, taken, kept, now) }) // also if a watcher panics
	rewound := s.applied > 0 && c.replica.Cursor().IsZero()
	err := c.applyStates(s, taken)
	// Under protocol 1 a load or a restore of this group costs it the connection, but not what that has brought.
	c.deliverReady(s, taken, err != nil && rewound)
	return err
}

// deliverReady delivers the batches whose state is there, or with rescue all of them.
func (c *Client) deliverReady(s *session, taken *stride, rescue bool) {
	blocked := false // reliable events keep their order
	s.batches = slices.DeleteFunc(s.batches, func(b batch) bool {
		ready := b.update <= s.applied || b.unreliable && s.applied > 0
		if b.namesEntities() {
			ready = b.update <= s.applied && !s.partial && c.isInStep() && !c.replica.Cursor().IsZero()
		}
		if !b.unreliable {
			blocked = blocked || !ready
			ready = !blocked
		}
		if ready || rescue {
			c.deliver(b, taken, func(e entity.ID) bool { return rescue || b.update < s.epochBegan || s.recalled.voids(e, b.update) })
		}
		return ready || rescue
	})
}

func (c *Client) deliver(b batch, taken *stride, voids func(entity.ID) bool) {
	taken.batches = append(taken.batches, b)
	isVoid := func(event received) bool { return slices.ContainsFunc(event.named, voids) }
	if slices.ContainsFunc(b.events, isVoid) {
		count := len(b.events)
		b.events = slices.DeleteFunc(slices.Clone(b.events), isVoid)
		taken.dropped += count - len(b.events)
	}
	for _, event := range b.events {
		c.incoming.deliver(event, 0)
	}
	taken.delivered = append(taken.delivered, b)
}

// settle acknowledges a stride, or puts it back if a transaction has undone it.
func (c *Client) settle(s *session, taken *stride, kept bool, now time.Time) {
	c.unsettled--
	if !kept {
		s.progress = taken.from
		s.states, s.batches = append(taken.states, s.states...), append(taken.batches, s.batches...)
		return
	}
	c.stats.EventsDropped += taken.dropped
	for _, t := range c.timelines {
		for _, b := range taken.delivered {
			for _, event := range b.events {
				t.hold(event, b.update)
			}
		}
	}
	if len(taken.states) == 0 {
		return
	}
	if taken.from.applied == 0 {
		c.stats.Connections++
		c.stats.Protocol = int(s.protocol)
		c.schema = s.schema
	}
	newest := taken.states[len(taken.states)-1]
	s.line.send(outgoing{msg: ack{update: newest.state.update, held: now.Sub(newest.at)}.encode()})
}

func (c *Client) applyStates(s *session, taken *stride) error {
	isNew := func(a arrival) bool { return a.state.update > s.applied }
	if before := store.Open(c).BeforeStates; before != nil && slices.ContainsFunc(s.states, isNew) {
		before()
	}
	for len(s.states) > 0 {
		a := s.states[0]
		s.states = slices.Delete(s.states, 0, 1)
		if a.state.update <= s.applied {
			continue // overtaken
		}
		if err := c.apply(s, a, taken); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) apply(s *session, a arrival, taken *stride) error {
	before := c.replica.Cursor()
	defer func() { // a watcher that panics does not stop the state from being applied
		if c.replica.Cursor() != before && !c.replica.Cursor().IsZero() {
			taken.states = append(taken.states, a)
			c.noteApplied(s, a)
		}
	}()
	err := c.replica.Apply(a.state.delta)
	if errors.Is(err, delta.ErrStale) {
		// This is a server that the replica once left, and would refuse for ever.
		c.replica.Close()
		c.replica = delta.NewReplica(c.group, c.config.Replica...)
		before = c.replica.Cursor()
		if s.applied == 0 { // the hello's cursor was another server's, so this is a whole state
			err = c.replica.Apply(a.state.delta)
		}
	}
	if err == nil {
		return nil
	}
	if errors.Is(err, delta.ErrGap) && s.protocol > 1 {
		s.line.send(outgoing{msg: appendHead(nil, kindGap, a.state.update)})
		return nil
	}
	return fmt.Errorf("%w: a state could not be applied: %w", ErrProtocol, err)
}

func (c *Client) noteApplied(s *session, a arrival) {
	first, epoch := s.applied == 0, c.record.Timeline.Epoch()
	restart := first || epoch != c.epoch
	if restart && !first {
		s.epochBegan = a.state.update
	}
	c.stats.RoundTrip, c.stats.ServerTick = a.state.roundTrip, c.group.Tick()
	c.heed(s, a.state.recalls)
	c.passOnRecalls(s, a.state.recalls)
	c.clock.observe(a.state, c.group.Tick(), a.at, restart)
	for _, t := range c.timelines {
		t.record(applied{step: c.clock.stepOf(a.state.update), settled: c.clock.stepBefore(s.settled), restart: restart})
	}
	s.applied, s.partial, s.settled, c.epoch = a.state.update, a.state.partial, a.state.update-a.state.behind, epoch
	if first {
		c.err = nil
		c.connects.Deliver(Connected{Client: s.id})
	}
}
