package delta_test

import (
	"bytes"
	"flag"
	"os"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

var update = flag.Bool("update", false, "write the golden files again")

func seal(body []byte) []byte { return wire.Seal(slices.Clone(body), 0) }

func unsealed(data []byte) []byte { return slices.Clone(data[:len(data)-wire.ChecksumSize]) }

func withFixedRun(data []byte) []byte {
	body := unsealed(data)
	copy(body[3:11], "RUN RUN ")
	return seal(body)
}

// story returns a whole state and a delta that between them use all of the format.
func story(t testing.TB) (server *group.Group, whole, step []byte) {
	l := newLink(t)
	g := l.server
	es := g.SpawnN(5, Position{1, 2}, Health{3, true, 4, [3]uint8{5, 6, 7}})
	g.Spawn(Bag{[]string{"rope"}, map[string]int64{"gold": 3}}, Target{es[0]}, Frozen{}, Aim{1, 2})
	tags.Of[Boss](g).Add(es[1])
	resources.Insert(g, Score{7})
	resources.Insert(g.World("core"), Weather{[]uint8{1}})
	whole, cursor := l.since(delta.Cursor{})
	g.Despawn(es[3])
	g.Despawn(es[4])
	g.Spawn(Aim{-1, 5000}, Bag{})
	group.Mut[Position](g, es[0]).X = 8
	group.Set(g, es[1], Position{8, 9})
	group.Mut[Health](g, es[0]).Now = 0
	group.Remove[Health](g, es[2])
	tags.Of[Boss](g).Remove(es[1])
	tags.Named(g, "red").Add(es[2])
	resources.Remove[Score](g)
	g.Step()
	step, _ = l.since(cursor)
	return g, withFixedRun(whole), withFixedRun(step)
}

func TestGoldenDeltasAreWrittenAndRead(t *testing.T) {
	server, whole, step := story(t)
	client := newGame()
	replica := delta.NewReplica(client)
	for i, path := range []string{"testdata/v1-whole.cbor", "testdata/v1-step.cbor"} {
		data := [][]byte{whole, step}[i]
		if *update {
			require.NoError(t, os.WriteFile(path, data, 0o644))
		}
		golden, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, golden, data)
		var items []any
		require.NoError(t, cbor.Unmarshal(golden, &items), "any decoder reads it")
		assert.Len(t, items, 14)
		require.NoError(t, replica.Apply(golden))
	}
	assert.Equal(t, modelOf(server), modelOf(client))
}

func TestDamageIsRefusedAndChangesNothing(t *testing.T) {
	_, whole, step := story(t)
	client := newGame()
	replica := delta.NewReplica(client)
	for _, data := range [][]byte{whole, step} {
		before := saved(t, client)
		for n := range data {
			require.ErrorIs(t, replica.Apply(data[:n]), delta.ErrCorrupt)
			if n < len(data)-wire.ChecksumSize {
				require.ErrorIs(t, replica.Apply(seal(data[:n])), delta.ErrCorrupt)
			}
			for bit := range 8 {
				data[n] ^= 1 << bit
				require.ErrorIs(t, replica.Apply(data), delta.ErrCorrupt)
				data[n] ^= 1 << bit
			}
		}
		newer := unsealed(data)
		newer[1] = 3
		require.ErrorIs(t, replica.Apply(seal(newer)), delta.ErrNewer)
		require.Equal(t, before, saved(t, client))
		require.NoError(t, replica.Apply(data))
	}
}

// applyAnything requires that a body with a right checksum either changes nothing
// or leaves a group that can be saved, loaded and relayed.
func applyAnything(t *testing.T, whole, body []byte, opts ...delta.ReplicaOption) {
	client := newGame()
	replica := delta.NewReplica(client, append(opts, delta.Limits{Index: 1 << 12})...)
	if len(opts) == 0 {
		require.NoError(t, replica.Apply(whole))
	}
	before, cursor := saved(t, client), replica.Cursor()
	if replica.Apply(seal(body)) != nil {
		require.Equal(t, before, saved(t, client))
		require.Equal(t, cursor, replica.Cursor())
		return
	}
	requireSound(t, client, replica)
}

func requireSound(t *testing.T, client *group.Group, replica *delta.Replica) {
	relayed := &link{t: t, server: client, client: newGame(), source: delta.NewSource(client)}
	relayed.replica = delta.NewReplica(relayed.client)
	relayed.sync()
	replica.Close()
	client.Spawn(Position{})
	load(t, newGame(), saved(t, client))
}

func TestEveryBitFlipUnderARightChecksumIsAllOrNothing(t *testing.T) {
	_, whole, step := story(t)
	body := unsealed(step)
	for bit := range 8 * len(body) {
		body[bit/8] ^= 1 << (bit % 8)
		applyAnything(t, whole, body)
		body[bit/8] ^= 1 << (bit % 8)
	}
}

func FuzzApply(f *testing.F) {
	server, whole, step := story(f)
	for _, opts := range [][]delta.SourceOption{nil, {delta.ForRecording()}} {
		data, _, err := delta.NewSource(server, opts...).Since(delta.Cursor{})
		require.NoError(f, err)
		f.Add(unsealed(data), opts != nil)
	}
	f.Add(unsealed(step), false)
	f.Add(delta.Schema(server), false)
	schema := delta.Schema(server)
	f.Fuzz(func(t *testing.T, body []byte, replay bool) {
		if replay {
			applyAnything(t, whole, body, delta.ForReplay(delta.Dropped{}))
		} else {
			applyAnything(t, whole, body)
		}
		require.Equal(t, delta.CheckSchema(schema, body) == nil, delta.CheckSchema(body, schema) == nil)
	})
}

// FuzzReplayedType gives a description its right fingerprint, so that it is read
// and its values are converted.
func FuzzReplayedType(f *testing.F) {
	server, whole, _ := story(f)
	data, _, err := delta.NewSource(server, delta.ForRecording()).Since(delta.Cursor{})
	require.NoError(f, err)
	var m deltafile.Message
	require.NoError(f, m.Parse(data))
	for _, s := range m.Components {
		f.Add(string(s.Name), s.Description, uint8(s.Set.Len()), s.Values)
	}
	f.Fuzz(func(t *testing.T, name string, description []byte, n uint8, values []byte) {
		rows := deltafile.Rows(nil).With(0, 1<<(n%8)-1)
		body := rows.Append(deltafile.Rows(nil).Append(m.Append(nil)))
		body = append(wire.AppendArray(body, rows.Len()), bytes.Repeat([]byte{1}, rows.Len())...)
		typed := deltafile.Type{Name: []byte(name), Fingerprint: deltafile.Fingerprint(description), Description: description}
		body = typed.Append(wire.AppendArray(wire.AppendArray(body, 1), 6), true)
		body = append(rows.Append(deltafile.Rows(nil).Append(body)), values...)
		applyAnything(t, whole, wire.AppendArray(wire.AppendArray(body, 0), 0), delta.ForReplay(delta.Dropped{}))
	})
}
