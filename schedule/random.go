package schedule

import (
	"hash/fnv"
	"math/rand/v2"

	"github.com/orrery/orrery/internal/store"
)

// Random returns a source of the system's own. In each tick its numbers depend
// only on the seed, the tick, the phase and the system's name. So they are saved
// and rolled back with the game, and drawing them conflicts with nothing. A
// replica counts its own ticks for this.
func (s *Setup) Random() *rand.Rand {
	s.open()
	s.dice++
	return rand.New(&source{app: s.app, stream: hashOf(s.system.name) + uint64(s.dice)})
}

// dice tells the sources when to start over, and from what.
type dice struct {
	round uint64 // counts the starts and ends of phases
	frame uint64 // tells the runs of a per-frame phase apart, and is 0 in others
}

func (d *dice) roll(frame uint64) { *d = dice{d.round + 1, frame} }

type source struct {
	app    *App
	stream uint64
	round  uint64 // one more than that of the last draw
	seeded store.Moment
	pcg    rand.PCG
}

func (s *source) Uint64() uint64 {
	a := s.app
	// A Done can draw between frames, where a load or a restore starts no new round.
	jumped := a.phaseName == "" && !s.seeded.SameBranch(a.record.Timeline.Now())
	if s.round != a.dice.round+1 || jumped {
		s.seed()
	}
	return s.pcg.Uint64()
}

func (s *source) seed() {
	a, tick := s.app, s.app.record.Tick
	if a.record.Replica {
		tick = a.played // the group's depends on how packets fall
	}
	key := mix(mix(a.progress.Seed) ^ s.stream)
	moment := mix(mix(mix(tick)^hashOf(a.phaseName)) ^ a.dice.frame)
	s.pcg.Seed(mix(key^moment), mix(key+mix(moment)))
	s.round, s.seeded = a.dice.round+1, a.record.Timeline.Now()
}

// mix is one step of SplitMix64: every bit of x affects every bit of the result.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashOf(name string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(name)) // a hash never fails
	return h.Sum64()
}
