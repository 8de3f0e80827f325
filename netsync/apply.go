package netsync

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/rollback"
)

// receive handles what has arrived. An error ends the session.
func (c *Client) receive(now time.Time) error {
	s := c.session
	ended := s.ended() // first, so that no message comes between the two
	for _, a := range s.inbox.take() {
		s.heard = now
		s.sort(a)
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
	from    progress
	states  []arrival // those applied
	batches []batch
	dropped int
}

// catchUp applies the states that wait, and delivers the events that they make ready.
func (c *Client) catchUp(s *session, now time.Time) error {
	if len(s.states)+len(s.batches) == 0 {
		return nil
	}
	taken := &stride{from: s.progress}
	defer rollback.AfterTransaction(c.record, func(kept bool) { c.settle(s, taken, kept, now) }) // also if a watcher panics
	rewound := s.applied > 0 && c.replica.Cursor().IsZero()
	err := c.applyStates(s, taken)
	for len(s.batches) > 0 {
		b := s.batches[0]
		// A load or a restore of this group costs it the connection, but not what that has brought.
		rescued := err != nil && rewound
		if !rescued && !(s.canRead(b) && (c.isInStep() || !b.namesEntities())) {
			break
		}
		s.batches[0], s.batches = batch{}, s.batches[1:]
		taken.batches = append(taken.batches, b)
		for _, event := range b.events {
			if event.namesEntities() && (rescued || b.update < s.epochBegan) {
				taken.dropped++
			} else {
				c.incoming[event.index].deliver(0, event.value)
			}
		}
	}
	return err
}

// settle acknowledges a stride, or puts it back if a transaction has undone it.
func (c *Client) settle(s *session, taken *stride, kept bool, now time.Time) {
	if !kept {
		s.progress = taken.from
		s.states, s.batches = append(taken.states, s.states...), append(taken.batches, s.batches...)
		return
	}
	c.stats.EventsDropped += taken.dropped
	if len(taken.states) == 0 {
		return
	}
	if taken.from.applied == 0 {
		c.stats.Connections++
	}
	newest := taken.states[len(taken.states)-1]
	s.line.send(outgoing{msg: ack{update: newest.state.update, held: now.Sub(newest.at)}.encode()})
}

func (c *Client) applyStates(s *session, taken *stride) error {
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
	if err == nil {
		return nil
	}
	if errors.Is(err, delta.ErrStale) {
		// This is a server that the replica once left, and would refuse for ever.
		c.replica.Close()
		c.replica = delta.NewReplica(c.group, c.config.Replica...)
		before = c.replica.Cursor()
	}
	return fmt.Errorf("%w: a state could not be applied: %w", ErrProtocol, err)
}

func (c *Client) noteApplied(s *session, a arrival) {
	first, epoch := s.applied == 0, c.record.Timeline.Epoch()
	if !first && epoch != c.epoch {
		s.epochBegan = a.state.update
	}
	s.applied, s.partial, c.epoch = a.state.update, a.state.partial, epoch
	c.stats.RoundTrip, c.stats.ServerTick = a.state.roundTrip, c.group.Tick()
	c.clock.observe(a.state.clock, a.at, first)
	for _, record := range c.recorders {
		record(a.state.clock, first)
	}
	if first {
		c.err = nil
		c.connects.Deliver(Connected{Client: s.id})
	}
}
