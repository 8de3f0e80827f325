package predict

import (
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
)

const (
	// horizon is how far ahead of the server a client may play, and send inputs.
	horizon = 2 * time.Second
	// patience is how long an input stands in for those that are missing after it.
	patience = time.Second / 4
	// mostInputs is the most in one message.
	mostInputs = 16
	// lagUnit is the parts of a tick in which an input says what its player saw.
	lagUnit = 64
)

// inputs is the message of a client's latest inputs, which it sends after each frame
// that has a tick. With none it only asks for a timing.
type inputs[I any] struct {
	Sent   uint32 // the client's clock in milliseconds, which wraps
	Last   uint64 // the tick of the last input
	Inputs []I
	Lags   []uint16 // for each input, how far behind its tick the player's screen was

	Corrections uint32 // so far on this connection
}

// timing is the server's answer to one message of inputs.
type timing struct {
	Sent   uint32 // of that message
	Needed uint64 // the Last with which each of its new inputs would just have been in time
}

// tape holds one player's inputs for the ticks around the present. Reading takes
// nothing out, so a tick that is played again gets the same input.
type tape[I any] struct {
	slots    []slot[I]
	horizon  uint64 // in ticks
	patience uint64
	guess    func(I) I
}

type slot[I any] struct {
	next  uint64 // one more than its tick, so that 0 is none
	input I
	lag   uint16
}

func newTape[I any](game Game[I], step time.Duration) *tape[I] {
	t := &tape[I]{horizon: max(ticksIn(horizon, step), mostInputs), patience: ticksIn(patience, step), guess: game.Guess}
	t.slots = make([]slot[I], 2*t.horizon+t.patience+1)
	return t
}

func (t *tape[I]) slot(tick uint64) *slot[I] { return &t.slots[tick%uint64(len(t.slots))] }

func (t *tape[I]) has(tick uint64) bool { return t.slot(tick).next == tick+1 }

func (t *tape[I]) put(tick uint64, input I, lag uint16) {
	*t.slot(tick) = slot[I]{tick + 1, input, lag}
}

// read returns the input from a player's controls, which may use its memory again.
func read[I any](controls func() I) I {
	input := controls()
	return deepCopy(codec.CopierFor(reflect.TypeFor[I]()), &input)
}

// latest returns the slot of that tick, or the one that stands in for it, or nil.
func (t *tape[I]) latest(tick uint64) *slot[I] {
	for back := range min(t.patience, tick) + 1 {
		if t.has(tick - back) {
			return t.slot(tick - back)
		}
	}
	return nil
}

// input returns the input to play in a tick, by the rule of [Game.Guess].
func (t *tape[I]) input(tick uint64) (input I) {
	switch s := t.latest(tick); {
	case s == nil:
		return input
	case s.next == tick+1 || t.guess == nil:
		return s.input
	default:
		return t.guess(s.input)
	}
}

// isFarBeyond reports whether the tape cannot hold every input from the tick now to that before next.
// After a restore that goes back so far, both ends start over.
func (t *tape[I]) isFarBeyond(next, now uint64) bool { return next > now+2*t.horizon }

// reachesFarBeyond reports whether any input is far beyond the tick now.
func (t *tape[I]) reachesFarBeyond(now uint64) bool {
	return slices.ContainsFunc(t.slots, func(s slot[I]) bool { return t.isFarBeyond(s.next, now) })
}

// dropNaming drops the inputs that hold a voided handle, and returns how many.
func (t *tape[I]) dropNaming(voids func(entity.ID) bool) (dropped int) {
	for i := range t.slots {
		if s := &t.slots[i]; s.next != 0 && holdsHandle(&s.input, voids) {
			*s = slot[I]{}
			dropped++
		}
	}
	return dropped
}

// message returns up to n inputs that end with that of the tick before next.
func (t *tape[I]) message(next, n uint64) inputs[I] {
	first := next
	for next-first < n && first > 0 && t.has(first-1) {
		first--
	}
	m := inputs[I]{Last: max(next, 1) - 1}
	for tick := first; tick < next; tick++ {
		m.Inputs, m.Lags = append(m.Inputs, t.slot(tick).input), append(m.Lags, t.slot(tick).lag)
	}
	return m
}

// lagOf returns how far a moment that was drawn is behind a tick. It rounds up, so that
// the server takes the moment to be between the same two states.
func lagOf(tick uint64, drawn float64) uint16 {
	return uint16(min(max(math.Ceil((float64(tick)-drawn)*lagUnit), 0), 1<<16-1))
}
