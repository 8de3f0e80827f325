package netsync

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// unsent is a client's event that waits to be sent.
type unsent struct {
	*posted
	session *session // that it was made under, if any
	seen    uint64   // the last update that the session had applied by then
}

func (u unsent) namesEntities() bool { return len(u.named) > 0 }

// collect takes the group's new events.
func (c *Client) collect() error {
	collected, err := c.outgoing.collect(c.maxMessage)
	if len(collected) == 0 {
		return err
	}
	made, epoch, updateIsOver := unsent{session: c.session}, c.record.Timeline.Epoch(), false
	if c.session != nil {
		made.seen = c.session.applied
	}
	c.onceKept(func() {
		for _, made.posted = range collected {
			if made.namesEntities() && epoch != c.record.Timeline.Epoch() {
				c.stats.EventsDropped++
			} else {
				c.unsent = append(c.unsent, made)
			}
		}
		if updateIsOver {
			c.unreported = errors.Join(c.unreported, c.send())
		}
	})
	updateIsOver = true // by the time that a transaction ends
	return err
}

// send sends the events that can go, and keeps the latest of the rest.
func (c *Client) send() error {
	errs := []error{c.unreported}
	c.unreported = nil
	s := c.session
	errs = append(errs, c.sendUnreliable()...)
	if s == nil || s.line == nil {
		excess := max(len(c.unsent)-maxUnsent, 0)
		c.stats.EventsDropped += excess
		c.unsent = slices.Delete(c.unsent, 0, excess)
		return errors.Join(errs...)
	}
	out, sent := packer{line: s.line, kind: kindEvents, limit: c.maxMessage}, 0
	for _, event := range c.unsent {
		if event.namesEntities() && !c.isInStep() {
			break // the next state tells whether its handles are still good
		}
		errs = append(errs, c.pack(&out, event))
		sent++
	}
	out.flush()
	c.unsent = slices.Delete(c.unsent, 0, sent)
	return errors.Join(errs...)
}

// sendUnreliable sends or drops the unreliable events, which never wait.
func (c *Client) sendUnreliable() (errs []error) {
	s := c.session
	connected := s != nil && s.line != nil
	var out packer
	if connected {
		out = unreliablePacker(s.line, c.maxMessage)
	}
	c.unsent = slices.DeleteFunc(c.unsent, func(event unsent) bool {
		switch {
		case !event.unreliable:
			return false
		case !connected || event.namesEntities() && !c.isInStep():
			c.stats.EventsDropped++
		case s.protocol == 1:
			return false // it goes with the others
		default:
			errs = append(errs, c.pack(&out, event))
		}
		return true
	})
	out.flush()
	return errs
}

func (c *Client) pack(out *packer, event unsent) error {
	if event.size() > c.maxMessage { // it was collected before the limit was known
		return c.catalog[event.index].errTooLong(event.posted, c.maxMessage)
	}
	if event.session != c.session || c.session.protocol == 1 {
		event.seen = 0
	}
	if c.session.protocol > 1 {
		event.posted = event.compacted(c.catalog[event.index].codec.Shape())
	}
	out.add(event.seen, event.posted)
	return nil
}

// isInStep reports whether the group's handles are those of the server that it is connected to.
func (c *Client) isInStep() bool {
	return c.session.applied > 0 && c.epoch == c.record.Timeline.Epoch()
}

func (c *Client) jumped(jump store.Jump) {
	if jump.NewEpoch {
		count := len(c.unsent)
		c.unsent = slices.DeleteFunc(c.unsent, unsent.namesEntities)
		c.stats.EventsDropped += count - len(c.unsent)
		for _, t := range c.timelines {
			c.stats.EventsDropped += t.drop(jump.Voids)
		}
	}
}
