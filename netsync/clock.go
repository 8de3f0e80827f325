package netsync

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"
)

// Drawing counts time in steps: the server's ticks since the first state of a
// connection or an epoch, but never going back. The game moves by ticks, so steady
// motion is a straight line over steps, however unevenly the server runs them.

const (
	maxMarks = 1024
	// The length of a step is the median over some spans, which a stall does not move.
	spanLength = 300 * time.Millisecond
	maxSpans   = 7
	// A span ends at the most punctual state of those that come within this time. Of a
	// bunch of ticks that is the last, whichever of the others were merged or lost.
	spanEnding = 150 * time.Millisecond
	// arrivalWindow is how far back the quickest state is looked for.
	arrivalWindow = 500 * time.Millisecond
)

// serverClock follows the server's steps as their states arrive.
type serverClock struct {
	marks   []mark  // one for each of the latest steps that a state has shown
	ticking bool    // the tick has moved; until then each update counts as a step
	period  float64 // of a step in seconds, or zero if unknown
	spans   []float64
	anchor  mark    // where the present span began
	endings []mark  // where it may end
	resumed float64 // the step at which the server last went on after a stall
}

type mark struct {
	step               float64
	tick               uint64
	update, lastUpdate uint64 // of the first and the last state of the step
	clock              time.Duration
	arrived            time.Time
}

// latest returns the step of the last state.
func (c *serverClock) latest() float64 {
	if len(c.marks) == 0 {
		return 0
	}
	return c.marks[len(c.marks)-1].step
}

// observe notes a state that has been applied.
func (c *serverClock) observe(st state, tick uint64, arrived time.Time, restart bool) {
	next := mark{tick: tick, update: st.update, lastUpdate: st.update, clock: st.clock, arrived: arrived}
	if restart {
		*c = serverClock{marks: append(c.marks[:0], next), anchor: next}
		return
	}
	last := &c.marks[len(c.marks)-1]
	elapsed := (next.clock - last.clock).Seconds()
	switch {
	case st.update <= last.lastUpdate:
		return // applied again after an undone transaction
	case tick > last.tick:
		if !c.ticking {
			c.ticking, c.spans, c.endings, c.anchor = true, nil, nil, *last
		}
		next.step = last.step + float64(min(tick-last.tick, math.MaxInt32))
	case !c.ticking:
		next.step = last.step + float64(min(st.update-last.lastUpdate, math.MaxInt32))
	case tick == last.tick:
		last.lastUpdate = st.update
		return
	default: // the server has gone back
		next.step = last.step + 1
	}
	if elapsed > (next.step-last.step+2)*c.period {
		c.resumed = next.step
	}
	c.marks = append(c.marks[max(len(c.marks)+1-maxMarks, 0):], next)
	c.measure(next)
}

func (c *serverClock) measure(next mark) {
	if len(c.endings) > 0 && next.clock-c.endings[0].clock >= spanEnding || len(c.endings) == maxMarks {
		c.endSpan()
	}
	if next.clock-c.anchor.clock >= spanLength {
		c.endings = append(c.endings, next)
	}
	if len(c.spans) == 0 {
		c.period = c.anchor.periodUntil(next)
	}
}

func (c *serverClock) endSpan() {
	lateness := func(m mark) float64 { return m.clock.Seconds() - m.step*c.period }
	end := slices.MinFunc(c.endings, func(a, b mark) int { return cmp.Compare(lateness(a), lateness(b)) })
	c.spans = append(c.spans[max(len(c.spans)+1-maxSpans, 0):], c.anchor.periodUntil(end))
	c.period = slices.Sorted(slices.Values(c.spans))[(len(c.spans)-1)/2]
	c.anchor, c.endings = end, c.endings[:0]
}

// periodUntil returns the mean length of the steps up to a later mark, in seconds.
func (m mark) periodUntil(later mark) float64 {
	return max((later.clock-m.clock).Seconds(), 0) / (later.step - m.step)
}

// head returns the step that a state arriving now would have if nothing held it up.
func (c *serverClock) head(now time.Time) (step float64) {
	newest := c.marks[len(c.marks)-1].arrived
	for _, m := range slices.Backward(c.marks) {
		if m.step < c.resumed || newest.Sub(m.arrived) > arrivalWindow {
			break
		}
		step = max(step, m.step+now.Sub(m.arrived).Seconds()/c.period)
	}
	return step
}

// stepOf returns the step of the first state seen that had an update's changes. What
// a lost state would have brought appears with the next one.
func (c *serverClock) stepOf(update uint64) float64 {
	i, _ := slices.BinarySearchFunc(c.marks, update, func(m mark, update uint64) int { return cmp.Compare(m.lastUpdate, update) })
	if i == len(c.marks) {
		return c.latest()
	}
	return c.marks[i].step
}

// stepBefore returns the step of the last state seen up to an update.
func (c *serverClock) stepBefore(update uint64) float64 {
	later := sort.Search(len(c.marks), func(i int) bool { return c.marks[i].update > update })
	if later == 0 {
		return 0
	}
	return c.marks[later-1].step
}

// tickAt returns the server's tick at a step.
func (c *serverClock) tickAt(step float64) float64 {
	if len(c.marks) == 0 {
		return 0
	}
	i, found := slices.BinarySearchFunc(c.marks, step, func(m mark, step float64) int { return cmp.Compare(m.step, step) })
	if !found {
		i = max(i-1, 0)
	}
	if !c.ticking {
		return float64(c.marks[i].tick)
	}
	return float64(c.marks[i].tick) + step - c.marks[i].step
}

const (
	// A playhead that is off its place runs at most maxSlew faster or slower, and
	// closes the gap over about slewTime.
	maxSlew  = 0.1
	slewTime = 0.5 // seconds
	// One that is more than maxLag behind, or ten times its delay, skips ahead.
	maxLag = time.Second
)

// playhead is the step that is drawn. It runs a delay behind the states, at an even
// pace, and neither goes back nor passes the last state.
type playhead struct {
	delay   time.Duration
	shown   float64
	moved   time.Time
	running bool // if not, it stands until the delay has built up
}

func (p *playhead) advance(c *serverClock, now time.Time) {
	elapsed := now.Sub(p.moved).Seconds()
	p.moved = now
	if c.period == 0 {
		return
	}
	target, pace := c.head(now)-p.delay.Seconds()/c.period, elapsed/c.period
	gap := target - (p.shown + pace)
	next := p.shown + pace + min(max(gap*min(elapsed/slewTime, 1), -maxSlew*pace), maxSlew*pace)
	switch {
	case gap*c.period > min(maxLag, 10*p.delay).Seconds(), len(c.spans) == 0:
		next = target
	case !p.running:
		next = min(target, p.shown+(1+maxSlew)*pace)
	}
	p.running = next > p.shown && next <= c.latest() || elapsed == 0 && p.running
	p.shown = min(max(next, p.shown), c.latest())
}
