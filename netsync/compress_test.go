package netsync_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

func TestAWholeStateIsCompressedIfThatPays(t *testing.T) {
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for text, bytes := range map[string][2]int64{strings.Repeat("stone ", 20_000): {200, 2000}, string(noise): {100_000, 100_500}} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			r.g.Spawn(Note{text})
			r.add(newGroup(), netsync.ClientConfig{})
			r.add(newGroup(), netsync.ClientConfig{})
			r.settle()
			for _, p := range r.players {
				sent := r.stats(p).BytesSent
				assert.True(r, sent >= bytes[0] && sent <= bytes[1], "%d bytes", sent)
				assert.EqualValues(r, len(p.received()), sent)
			}
		})
	}
}

func TestUsageSaysWhichFieldsTheBytesGoTo(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		all, p := r.g.SpawnN(100, Position{}, Health{}), r.join()
		for n := range 20 {
			for i, e := range all {
				group.Mut[Position](r.g, e).Y = noise(float64(100*n + i))
			}
			r.ticks(1)
		}
		most := r.server.Usage()[0]
		assert.Equal(r, "position.Y", most.Name+"."+most.Field)
		assert.InEpsilon(r, r.stats(p).BytesSent, most.Bytes, 0.2)
	})
}

func TestACrowdWithLargeViewsJoinsOverSeveralTicksWhileOthersPlay(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		playing := r.join()
		r.g.Spawn(Note{strings.Repeat("x", 3<<20)})
		for range 5 {
			r.add(newGroup(), netsync.ClientConfig{})
		}
		r.until(func() bool { return len(r.joined) == 6 })
		for _, joined := range r.joined[1:] {
			r.server.View(joined.Client).ShowAll()
		}
		var served []int
		for range 3 {
			r.ticks(1)
			whole := 0
			for _, stats := range r.server.Stats()[1:] {
				whole += stats.WholeStates
			}
			served = append(served, whole)
			assert.Zero(r, r.stats(playing).Lag)
		}
		assert.Equal(r, []int{2, 4, 5}, served)
	})
}
