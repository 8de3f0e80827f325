package netsync

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
)

const (
	firstBackoff = 100 * time.Millisecond
	// maxUnsent is how many events wait while there is no connection.
	maxUnsent = 64
)

// Connected is the event, on a client's group, of the first state of a
// connection having been applied.
type Connected struct{ Client ClientID }

// Disconnected is the event, on a client's group, of the end of a connection
// that was [Connected]. The group keeps its last state.
type Disconnected struct{ Err error }

// Client keeps a group equal to a server's. Its methods need the group to themselves.
type Client struct {
	group    *group.Group
	dial     Dialer
	config   ClientConfig
	catalog  catalog
	replica  *delta.Replica
	outgoing *collector
	running  sync.WaitGroup

	session *session // nil between attempts
	retry   time.Time
	backoff time.Duration
	err     error
	stopped bool
	closed  bool

	unsent     []posted
	maxMessage int // the server's
	clock      serverClock
	recorders  []func(clock time.Duration, first bool)
	stats      ClientStats
}

// NewClient makes g a replica of the server that dial reaches, so that what g
// spawns is local. The first Update starts connecting.
func NewClient(g *group.Group, dial Dialer, config ClientConfig) *Client {
	config.fillDefaults()
	c := &Client{group: g, dial: dial, config: config, catalog: newCatalog(config.Events), maxMessage: 1 << 30}
	c.replica = delta.NewReplica(g, config.Replica...)
	c.outgoing = c.catalog.collector(g, true)
	return c
}

// Update does a frame's networking: it applies the states that have arrived,
// sends on the group the server's events that they make ready, and sends the
// server the group's new [FromClient] events. It connects, and after a failure
// connects again, in the background.
//
// It returns an error that wraps [ErrEvent] if an event could not be sent. Once
// the client has given up it returns the reason, every time: [ErrVersion],
// [ErrSchema], [ErrDenied], [ErrKicked] or, after Close, [ErrClosed].
func (c *Client) Update() error {
	if c.stopped {
		return c.err
	}
	now := time.Now()
	if c.session != nil {
		if err := c.receive(now); err != nil {
			c.disconnect(err, now)
		}
	}
	c.clock.advance(now)
	if c.stopped {
		return c.err
	}
	if c.session == nil && !now.Before(c.retry) {
		c.session = c.connect(now)
	}
	return c.send()
}

// ID returns what the server calls this client, or zero unless it is [Connected].
func (c *Client) ID() ClientID {
	if c.session == nil || c.session.applied == 0 {
		return 0
	}
	return c.session.id
}

// Err returns why the last connection, or attempt at one, ended. It is nil
// before the first failure and while connected.
func (c *Client) Err() error { return c.err }

// Close sends the last events, says goodbye, and waits up to a second for the
// server to hang up. The group keeps its state and is an authority again.
func (c *Client) Close() (err error) {
	if c.closed {
		return nil
	}
	if !c.stopped {
		err = c.send()
		if c.session != nil {
			c.disconnect(ErrClosed, time.Now())
		}
		c.stop(ErrClosed)
	}
	c.closed = true
	c.running.Wait()
	c.replica.Close()
	return err
}

func (c *Client) stop(reason error) {
	c.stopped, c.err = true, reason
	c.outgoing.close()
}

func (c *Client) send() error {
	var errs []error
	errs = append(errs, c.outgoing.collect(c.maxMessage, func(_ ClientID, event posted) { c.unsent = append(c.unsent, event) }))
	if c.session == nil || c.session.line == nil {
		excess := max(len(c.unsent)-maxUnsent, 0)
		c.stats.EventsDropped += excess
		c.unsent = slices.Delete(c.unsent, 0, excess)
		return errors.Join(errs...)
	}
	c.unsent = slices.DeleteFunc(c.unsent, func(event posted) bool {
		if len(event.data) > c.maxMessage { // it was collected before the limit was known
			errs = append(errs, fmt.Errorf("%w: it takes %d bytes, and the limit is %d", ErrEvent, len(event.data), c.maxMessage))
		}
		return len(event.data) > c.maxMessage
	})
	sendEvents(c.session.line, 0, c.unsent, c.maxMessage)
	c.unsent = slices.Delete(c.unsent, 0, len(c.unsent))
	return errors.Join(errs...)
}

func (c *Client) disconnect(reason error, now time.Time) {
	s := c.session
	c.session, c.err = nil, reason
	s.cancel(reason)
	s.addBytes(&c.stats)
	if s.applied > 0 {
		c.backoff = 0
		events.Send(c.group, Disconnected{Err: reason})
	}
	if isFinal(reason) {
		c.stop(reason)
	}
	// Chance spreads out the clients of a server that has just restarted.
	c.backoff = min(max(2*c.backoff, firstBackoff), c.config.MaxBackoff)
	c.retry = now.Add(c.backoff - rand.N(c.backoff/2+1))
}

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
		if err := c.applyStates(s, now); err != nil {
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

func (c *Client) applyStates(s *session, now time.Time) error {
	var newest *arrival
	for i := range s.states {
		a := &s.states[i]
		if a.state.update <= s.applied {
			continue // overtaken
		}
		if err := c.apply(s, a); err != nil {
			return err
		}
		newest = a
	}
	if newest != nil {
		s.line.send(outgoing{msg: ack{update: s.applied, held: now.Sub(newest.at)}.encode()})
	}
	s.states = slices.Delete(s.states, 0, len(s.states))
	ready := 0
	for ; ready < len(s.batches) && s.canRead(s.batches[ready]); ready++ {
		s.batches[ready].deliver(c.group)
	}
	s.batches = slices.Delete(s.batches, 0, ready)
	return nil
}

func (c *Client) apply(s *session, a *arrival) error {
	if err := c.replica.Apply(a.state.delta); err != nil {
		if errors.Is(err, delta.ErrStale) {
			// This is a server that the replica once left, and would refuse for ever.
			c.replica.Close()
			c.replica = delta.NewReplica(c.group, c.config.Replica...)
		}
		return fmt.Errorf("%w: a state could not be applied: %w", ErrProtocol, err)
	}
	first := s.applied == 0
	s.applied, s.partial = a.state.update, a.state.partial
	c.stats.RoundTrip, c.stats.ServerTick = a.state.roundTrip, c.group.Tick()
	c.clock.observe(a.state.clock, a.at, first)
	for _, record := range c.recorders {
		record(a.state.clock, first)
	}
	if first {
		c.err = nil
		c.stats.Connections++
		events.Send(c.group, Connected{Client: s.id})
	}
	return nil
}
