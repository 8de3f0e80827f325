package netsync

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
)

// Timeline is one delayed moment for drawing. The values, births and deaths of
// each [Track] and the events of each [DelayedEvents] on it all appear at that
// moment, which advances evenly with each [Client.Update] and never goes back
// within a connection and an epoch.
type Timeline struct {
	client    *Client
	playhead  playhead
	recorders []func(applied)
	queues    []*eventQueue
	closers   []func()
}

// NewTimeline returns a timeline that runs delay behind the states as they arrive.
// Two or three of the server's ticks hide jitter and a lost packet. Under a budget,
// add the time that an entity waits for its turn.
func NewTimeline(c *Client, delay time.Duration) *Timeline {
	checkDelay(delay)
	t := &Timeline{client: c, playhead: playhead{delay: delay, moved: time.Now()}}
	t.skipAhead()
	c.timelines = append(c.timelines, t)
	return t
}

func checkDelay(delay time.Duration) {
	if delay < 0 {
		panic(fmt.Sprintf("netsync: a delay of %v; drawing does not guess ahead, so make it at least zero", delay))
	}
}

// skipAhead puts the playhead in its place at once, if it is behind that.
func (t *Timeline) skipAhead() {
	if c, p := &t.client.clock, &t.playhead; c.period > 0 {
		p.shown = max(p.shown, min(c.head(p.moved)-p.delay.Seconds()/c.period, c.latest()))
	}
}

// Tick returns the server's tick that is shown. At 7.25, values are a quarter of the
// way from the state that the server sent when its Group.Tick was 7 to that of 8.
func (t *Timeline) Tick() float64 { return t.client.clock.tickAt(t.playhead.shown) }

// SetDelay changes the delay. The timeline skips ahead to a shorter one, and stands
// still until a longer one has built up.
func (t *Timeline) SetDelay(delay time.Duration) {
	checkDelay(delay)
	if delay != t.playhead.delay {
		t.playhead.delay, t.playhead.running = delay, false
		t.skipAhead()
	}
}

// Close stops the timeline and all that is on it from following the client.
func (t *Timeline) Close() {
	t.client.timelines = slices.DeleteFunc(t.client.timelines, func(other *Timeline) bool { return other == t })
	for _, stop := range t.closers {
		stop()
	}
	t.closers = nil
}

func (t *Timeline) record(state applied) {
	if state.restart {
		t.playhead.shown, t.playhead.running = 0, false
		for _, q := range t.queues {
			for i := range q.waiting {
				q.waiting[i].step = 0
			}
		}
	}
	for _, record := range t.recorders {
		record(state)
	}
}

// DelayedEvents gives the server's events of one type when a [Timeline] reaches the
// tick that sent them, or the next whose state arrived. The group still gets them as they arrive.
type DelayedEvents[T any] struct {
	timeline *Timeline
	queue    *eventQueue
	due      []T
}

type eventQueue struct {
	index   int // in the catalog
	waiting []timedEvent
}

type timedEvent struct {
	received
	step float64
}

// NewDelayedEvents returns a reader of the events that arrive from now on. It
// panics unless T is declared with [FromServer].
func NewDelayedEvents[T any](t *Timeline) *DelayedEvents[T] {
	index := t.client.catalog.fromServer(reflect.TypeFor[T]())
	if index < 0 {
		panic(fmt.Sprintf("netsync: %v is not an event of the server; add netsync.FromServer[%[1]v] to the Events of both ends", reflect.TypeFor[T]()))
	}
	d := &DelayedEvents[T]{timeline: t, queue: &eventQueue{index: index}}
	t.queues = append(t.queues, d.queue)
	return d
}

// Consume returns the events whose time has come since the last call, in the order
// of their arrival. The slice is good until the next call.
func (d *DelayedEvents[T]) Consume() []T {
	d.due = slices.Delete(d.due, 0, len(d.due))
	q := d.queue
	for len(q.waiting) > 0 && q.waiting[0].step <= d.timeline.playhead.shown {
		d.due = append(d.due, *(*T)(q.waiting[0].value))
		q.waiting[0], q.waiting = timedEvent{}, q.waiting[1:]
	}
	return d.due
}

// hold keeps an event for its readers, each of which has at most as many waiting as a channel.
func (t *Timeline) hold(event received, update uint64) {
	c := t.client
	for _, q := range t.queues {
		if q.index == event.index {
			excess := max(len(q.waiting)+1-c.record.EventLimit, 0)
			q.waiting = append(q.waiting[excess:], timedEvent{event, c.clock.stepOf(update)})
		}
	}
}

// drop drops the events that name a voided entity, and returns how many.
func (t *Timeline) drop(voids func(entity.ID) bool) (dropped int) {
	for _, q := range t.queues {
		count := len(q.waiting)
		q.waiting = slices.DeleteFunc(q.waiting, func(event timedEvent) bool { return slices.ContainsFunc(event.named, voids) })
		dropped += count - len(q.waiting)
	}
	return dropped
}
