package predict

import (
	"math"
	"slices"
	"time"
)

const (
	// margin is how many ticks before their time nearly all inputs should arrive.
	margin = 1.5
	// The clock goes by the timing that nine in ten of the last timingsKept are better than.
	timingsKept = 24
	// The pace changes by gain for each tick of error, up to mostDrift. An error within
	// tolerance is left, or frames as long as ticks would keep getting none and two.
	gain, mostDrift, tolerance = 0.04, 0.1, 0.5
	// Beyond this error the clock skips ticks, or waits.
	leap = time.Second / 5
	// No timing takes the clock past this tick, as a larger float64 may not fit a uint64.
	lastTick = 1 << 62
)

// clock keeps a client's ticks just far enough ahead of the server's.
//
// Each timing says which tick the client should have been sending at some moment of
// its own time. That does not depend on what it did send, so the round trip by
// which a timing is late cannot make the clock swing.
type clock struct {
	step    time.Duration
	elapsed time.Duration // the sum of the frames
	began   time.Duration // what that was at the last reset

	offsets []float64 // for each recent timing, the tick needed less the elapsed time in ticks
	offset  float64
	behind  float64 // the smoothed error in ticks
	running bool    // a tick has been played since the reset
}

func (c *clock) reset() { c.offsets, c.behind, c.running, c.began = c.offsets[:0], 0, false, c.elapsed }

// synced reports whether the clock has had a timing.
func (c *clock) synced() bool { return len(c.offsets) > 0 }

func (c *clock) stamp() uint32 { return uint32(c.elapsed.Milliseconds()) }

func (c *clock) ticks(d time.Duration) float64 { return float64(d) / float64(c.step) }

func (c *clock) leap() float64 { return max(c.ticks(leap), 3) }

func (c *clock) observe(t timing) {
	sent := c.elapsed - time.Duration(c.stamp()-t.Sent)*time.Millisecond
	if sent.Milliseconds() < c.began.Milliseconds() {
		return // the game before may have answered it
	}
	c.offsets = append(c.offsets, float64(t.Needed)-c.ticks(sent))
	c.offsets = slices.Delete(c.offsets, 0, max(len(c.offsets)-timingsKept, 0))

	// Timings from before a pause of the server, or an outage, say nothing of the present.
	stale := slices.Max(c.offsets[max(len(c.offsets)-3, 0):]) + c.leap()
	c.offsets = slices.DeleteFunc(c.offsets, func(offset float64) bool { return offset > stale })

	sorted := slices.Sorted(slices.Values(c.offsets))
	c.offset = sorted[len(sorted)-1-len(sorted)/10]
}

// due returns the tick that the client should be playing.
func (c *clock) due() float64 { return c.ticks(c.elapsed) + c.offset + margin }

// next returns the tick to play in place of that one, or false to play none.
// A frame may still have up to backlog ticks to run after this one.
func (c *clock) next(tick uint64, backlog float64) (uint64, bool) {
	behind := c.due() - float64(tick)
	switch {
	case behind < -c.leap():
		return 0, false
	case behind-backlog > c.leap(), behind > backlog && !c.running: // the first tick has no motion to keep smooth
		c.behind = 0
		tick = uint64(math.Round(min(c.due()-backlog, lastTick)))
	}
	c.running = true
	return tick, true
}

// pace returns the time scale for a client that has just played that tick.
func (c *clock) pace(played uint64) float64 {
	behind := min(max(c.due()-float64(played), -c.leap()), c.leap())
	c.behind += (behind - c.behind) / 4
	if math.Abs(c.behind) < tolerance {
		return 1
	}
	return 1 + min(max(c.behind*gain, -mostDrift), mostDrift)
}
