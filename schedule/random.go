package schedule

import (
	"hash/fnv"
	"math/rand/v2"
)

// Random returns a source of the system's own. In each tick its numbers depend
// only on the seed, the tick, the phase and the system's name. So they are saved
// and rolled back with the game, and drawing them conflicts with nothing.
func (s *Setup) Random() *rand.Rand {
	s.open()
	s.dice++
	return rand.New(&source{app: s.app, stream: hashOf(s.system.name) + uint64(s.dice)})
}

// dice tells the sources when to start over, and from what.
type dice struct {
	round uint64 // counts the starts and ends of phases
	frame uint64 // 0 where the tick and the phase tell the rounds apart
}

func (d *dice) roll(frame uint64) { *d = dice{d.round + 1, frame} }

type source struct {
	app    *App
	stream uint64
	round  uint64 // one more than that of the last draw
	pcg    rand.PCG
}

func (s *source) Uint64() uint64 {
	if a := s.app; s.round != a.dice.round+1 {
		s.round = a.dice.round + 1
		key := mix(mix(a.progress.Seed) ^ s.stream)
		moment := mix(mix(mix(a.record.Tick)^hashOf(a.phaseName)) ^ a.dice.frame)
		s.pcg.Seed(mix(key^moment), mix(key+mix(moment)))
	}
	return s.pcg.Uint64()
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
