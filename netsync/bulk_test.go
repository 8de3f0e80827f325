package netsync_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/tags"
)

func totalOf(usage []delta.Usage) (bytes int64) {
	for _, u := range usage {
		bytes += u.Bytes
	}
	return bytes
}

// heldConn lets a test stop the goroutine that writes a client's messages.
type heldConn struct {
	netsync.Conn
	release chan struct{}
	sent    *int
}

// Send lets the welcome through, and holds the next message back.
func (c heldConn) Send(msg []byte) error {
	*c.sent++
	if *c.sent == 2 {
		<-c.release
	}
	return c.Conn.Send(msg)
}

func TestALargeWholeStateIsWrittenAfterUpdateAndIsThatOfItsTick(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{Views: true}, func(r *rig) {
		playing, release := r.join(), make(chan struct{})
		late := r.addOver(func(conn netsync.Conn) netsync.Conn { return heldConn{conn, release, new(int)} })
		r.until(func() bool { return len(r.joined) == 2 })
		r.ticks(2) // its first state, of an empty view, is held

		all := r.g.SpawnN(20_000, Position{}, Health{})
		change := func(n int) {
			for i, e := range all {
				group.Set(r.g, e, Position{noise(float64(i + n)), float64(n)})
			}
			group.Set(r.g, all[n], Note{fmt.Sprint("note ", n)})
			group.Set(r.g, all[100], Note{fmt.Sprint("changed in ", n)})
			tags.Named(r.g, "red").Add(all[n])
		}
		change(0)
		view := r.server.View(r.joined[1].Client)
		view.ShowAll()
		r.ticks(1)
		expected := newGroup()
		data, _, err := delta.NewSource(r.g).Since(delta.Cursor{})
		require.NoError(r, err)
		require.NoError(r, delta.NewReplica(expected).Apply(data))
		for n := 1; n < 4; n++ {
			change(n)
			r.g.Despawn(all[len(all)-1])
			all = all[:len(all)-1]
			r.ticks(1)
			assert.Zero(r, r.stats(playing).Lag)
		}
		assert.Less(r, totalOf(r.server.Usage()), int64(2000), "no Update has written it")

		close(release)
		pass(tick)
		require.NoError(r, late.Update())
		require.Equal(r, 20_000, late.g.Len())
		for _, n := range []int{0, 1, 100, 19_000} {
			assert.Equal(r, *group.KeyOf[Position](expected).Peek(all[n]), *group.KeyOf[Position](late.g).Peek(all[n]))
		}
		assert.Equal(r, "changed in 0", group.KeyOf[Note](late.g).Peek(all[100]).Text)
		assert.Equal(r, 1, tags.Named(late.g, "red").Len())
		assert.Greater(r, totalOf(r.server.Usage()), int64(100_000))
		r.ticks(4)
		assert.NoError(r, view.Compare(late.g))
	})
}

func TestClientsThatShareALargeWholeStateAreEachCounted(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		all := r.g.SpawnN(20_000, Position{})
		for range 3 {
			r.add(newGroup(), netsync.ClientConfig{})
		}
		for n := range 8 { // the lines write the whole state while the game goes on
			for i, e := range all[:len(all)/(1+n)] {
				group.Mut[Position](r.g, e).X = noise(float64(i + n))
			}
			r.server.Receive()
			r.server.ClientUsage()
			r.ticks(1)
		}
		r.settle()
		var sum int64
		for _, usage := range r.server.ClientUsage() {
			sum += totalOf(usage)
		}
		assert.InDelta(r, totalOf(r.server.Usage()), sum, 20)
	})
}

func TestClientUsageSaysWhatEachClientWasSent(t *testing.T) {
	for _, budget := range []int{0, 5000} {
		run(t, &netsync.Link{}, netsync.ServerConfig{Views: true, Budget: budget}, func(r *rig) {
			first, second := r.join(), r.join()
			assert.Equal(r, [][]delta.Usage{nil, nil}, r.server.ClientUsage())
			r.server.View(first.ID()).Show(r.g.Spawn(Note{"for the first"}))
			r.server.View(second.ID()).Show(r.g.Spawn(Position{1, 2}))
			r.ticks(3)
			for i, name := range []string{"note", "position"} {
				var names []string
				for _, u := range r.server.ClientUsage()[i] {
					names = append(names, u.Name)
				}
				slices.Sort(names)
				assert.Equal(r, []string{"", name}, slices.Compact(names))
			}
		})
	}
}

// addOver adds a client whose connection is wrapped on the server's side.
func (r *rig) addOver(wrap func(netsync.Conn) netsync.Conn) *player {
	p := &player{g: newGroup()}
	p.Client = netsync.NewClient(p.g, func(context.Context) (netsync.Conn, error) {
		near, far := r.link.Pipe()
		go func() { _ = r.server.Serve(wrap(far)) }() // it ends with the server
		return near, nil
	}, netsync.ClientConfig{Events: declared})
	r.players = append(r.players, p)
	return p
}
