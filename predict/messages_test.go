package predict

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// These tests make messages that no client or server of this package would.

const testStep = time.Second / 30

func newTestPlayer() *player[byte] { return &player[byte]{tape: newTape(Game[byte]{}, testStep)} }

func TestEarlyLateAndMalformedInputsAreCountedAndPlayNoTick(t *testing.T) {
	const now = 1000
	one := func(last uint64) inputs[byte] { return inputs[byte]{Last: last, Inputs: []byte{7}, Lags: []uint16{0}} }
	for name, test := range map[string]struct {
		message inputs[byte]
		want    InputStats
	}{
		"early":         {one(now + 200), InputStats{Early: 2}},
		"late":          {one(now - 20), InputStats{Late: 1}},
		"long past":     {one(3), InputStats{Late: 2}},
		"endless":       {one(math.MaxUint64), InputStats{Malformed: 2}},
		"no lags":       {inputs[byte]{Last: now, Inputs: []byte{7}}, InputStats{Malformed: 2}},
		"too many":      {inputs[byte]{Last: now, Inputs: make([]byte, 17), Lags: make([]uint16, 17)}, InputStats{Malformed: 2}},
		"before tick 0": {inputs[byte]{Inputs: []byte{7, 7}, Lags: []uint16{0, 0}}, InputStats{Malformed: 2}},
	} {
		p := newTestPlayer()
		p.accept(test.message, now, nil)
		p.accept(test.message, now, nil)
		assert.Equal(t, test.want, p.stats, name)
		for tick := range uint64(300) {
			require.Zero(t, p.input(now+tick), name)
		}
	}
}

func FuzzInputs(f *testing.F) {
	f.Add(uint64(100), uint64(103), []byte{1, 2, 3}, uint8(3))
	f.Add(uint64(0), uint64(math.MaxUint64), []byte{1}, uint8(1))
	f.Add(uint64(500), uint64(440), make([]byte, 16), uint8(16))
	f.Fuzz(func(t *testing.T, now, last uint64, keys []byte, lags uint8) {
		now = now%(1<<40) + 1
		p := newTestPlayer()
		p.put(now-1, 42, 0)
		p.accept(inputs[byte]{Last: last, Inputs: keys, Lags: make([]uint16, lags), Corrections: uint32(last)}, now, func(key byte) bool { return key != 2 })
		require.LessOrEqual(t, p.corrections, uint32(math.MaxInt32))
		require.EqualValues(t, 42, p.input(now-1), "a tick that was played keeps its input")
		for _, s := range p.slots {
			require.LessOrEqual(t, s.next, now+p.horizon)
		}
	})
}

func FuzzTimings(f *testing.F) {
	f.Add(uint32(0), uint64(10), uint32(5), uint64(math.MaxUint64), uint64(7))
	f.Add(uint32(math.MaxUint32), uint64(0), uint32(1), uint64(1), uint64(0))
	f.Fuzz(func(t *testing.T, sent1 uint32, needed1 uint64, sent2 uint32, needed2, tick uint64) {
		tick %= 1 << 40
		c := clock{step: testStep, elapsed: time.Minute}
		c.observe(timing{sent1, needed1})
		c.observe(timing{sent2, needed2})
		if next, due := c.next(tick, 0); due {
			require.GreaterOrEqual(t, next, tick, "the clock never goes back")
		}
		require.InDelta(t, 1, c.pace(tick), mostDrift+1e-9)
	})
}

func FuzzMarks(f *testing.F) {
	f.Add([]byte{0, 1, 1, 0, 1, 0, 200, 9, 1}, uint16(400))
	f.Fuzz(func(t *testing.T, marks []byte, more uint16) {
		g := group.New()
		server := NewServer(g, Game[byte]{Step: func(*group.Group) func(*Tick[byte]) error {
			return func(*Tick[byte]) error { return nil }
		}}, ServerConfig[byte]{Net: netsync.ServerConfig{Budget: 100}})
		_, err := schedule.New(g, schedule.Config{}, server.Plugin())
		require.NoError(t, err)
		defer server.Close()
		for _, e := range g.SpawnN(int(more%512), Owner{}) {
			server.required.mark(1, mark{e, true})
		}
		for m := range slices.Chunk(marks[:len(marks)/3*3], 3) {
			server.required.mark(1, mark{handle.New(uint32(m[0])*0x01010101, uint32(m[1])), m[2] != 0})
		}
		server.required.submit(server.Net(), []netsync.ClientID{1})
		require.LessOrEqual(t, len(server.required.of(1).marked), mostMarks)
		require.LessOrEqual(t, len(server.required.of(1).actors), mostMarks)
	})
}
