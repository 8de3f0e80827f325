package predict

import (
	"math"
	"time"

	"github.com/orrery/orrery/netsync"
)

// PlayerStats describes one player of a [Server]. The host's connection has only its Client and Name.
type PlayerStats struct {
	netsync.ConnectionStats
	InputStats
	// Corrections is the client's own count, since it connected.
	Corrections int
}

// InputStats counts what became of one client's inputs.
type InputStats struct {
	// Ticks counts the ticks since the first that had its input, and Missing those
	// of them that had to guess.
	Ticks, Missing int
	// Late counts inputs that came after their tick.
	Late int
	// Early counts messages for ticks more than two seconds away, which are dropped.
	Early int
	// Malformed counts messages that no client would send, and each copy of an input
	// that [Game.Valid] refused.
	Malformed int
	// Dropped counts inputs that were waiting when a game was loaded or an old checkpoint
	// restored, or that named an entity which a restore took back.
	Dropped int
}

// timingEvery is how many ticks share one timing.
const timingEvery = 4

// player is a server's record of one client.
type player[I any] struct {
	*tape[I]
	name        string
	joined      bool          // a Joined has announced it
	silence     time.Duration // since its last message
	corrections uint32
	stats       InputStats
	counted     uint64 // the ticks before this one are in stats

	// The timing of the message that was shortest of time since the last was sent.
	worst     timing
	shortfall int64
	hasWorst  bool
}

// accept files a message that has come before the tick now is played.
func (p *player[I]) accept(m inputs[I], now uint64, valid func(I) bool) {
	p.silence = 0
	count := uint64(len(m.Inputs))
	if count > mostInputs || len(m.Lags) != len(m.Inputs) || m.Last >= 1<<62 || count > m.Last+1 {
		p.stats.Malformed++
		return
	}
	p.corrections = max(p.corrections, min(m.Corrections, math.MaxInt32)) // messages overtake each other
	oldestNew := m.Last
	switch {
	case count == 0:
	case m.Last >= now+p.horizon:
		p.stats.Early++
	default:
		oldestNew = p.file(m, now, valid)
	}
	shortfall := int64(now) - int64(oldestNew)
	if !p.hasWorst || shortfall > p.shortfall {
		p.worst = timing{Sent: m.Sent, Needed: now + m.Last - oldestNew}
		p.shortfall, p.hasWorst = shortfall, true
	}
}

// file returns the tick of the first input that was not known, or else the last.
func (p *player[I]) file(m inputs[I], now uint64, valid func(I) bool) (oldestNew uint64) {
	oldestNew = m.Last
	for i, input := range m.Inputs {
		tick := m.Last + 1 - uint64(len(m.Inputs)-i)
		known, late := p.has(tick), tick < now
		switch {
		case known && late:
			continue
		case tick+p.horizon < now:
			p.stats.Late++
			continue
		case valid != nil && !valid(input):
			p.stats.Malformed++
			continue
		case late:
			p.stats.Late++ // and kept, as the best guess for the next ticks
		}
		if !known {
			oldestNew = min(oldestNew, tick)
		}
		p.put(tick, input, m.Lags[i])
	}
	return oldestNew
}

// count notes that a tick is played. One that is played again counts once.
func (p *player[I]) count(tick uint64) {
	if tick < p.counted || p.stats.Ticks == 0 && !p.has(tick) {
		return
	}
	p.counted = tick + 1
	p.stats.Ticks++
	if !p.has(tick) {
		p.stats.Missing++
	}
}

// forget drops the inputs of a game that ended before the tick now.
func (p *player[I]) forget(now uint64) {
	for _, s := range p.slots {
		if s.next > now {
			p.stats.Dropped++
		}
	}
	clear(p.slots)
	p.counted, p.hasWorst = 0, false
}
