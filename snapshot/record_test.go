package snapshot_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type (
	tapedSpot  struct{ X, Y float32 }
	tapedLoot  struct{ Items []string }
	tapedSeed  struct{ Next uint64 }
	tapedRound struct{ N int }
)

func tapedGame() *group.Group {
	g := group.New()
	g.Register(
		member.Define[tapedSpot]("spot", member.Quantize("", 0, 100, 4)), member.Define[tapedLoot]("loot"),
		member.Define[tapedSeed]("seed", member.Private()), member.DefineResource[tapedRound]("round"),
	)
	return g
}

// tape is a recording of three records, with its length and the game's saved
// bytes before the first and after each.
type tape struct {
	file   []byte
	ends   []int
	states [][]byte
	hero   entity.ID
	dead   entity.ID
}

func recordTape(t *testing.T) (tp tape) {
	g := tapedGame()
	tp.hero, tp.dead = g.Spawn(tapedSpot{1, 2}, tapedSeed{7}), g.Spawn(tapedLoot{})
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g)
	require.NoError(t, err)
	defer recorder.Close()
	note := func(err error) {
		require.NoError(t, err)
		var state bytes.Buffer
		require.NoError(t, snapshot.Save(&state, g))
		tp.ends, tp.states = append(tp.ends, file.Len()), append(tp.states, state.Bytes())
	}
	note(nil)
	group.Mut[tapedSpot](g, tp.hero).X = 5
	note(recorder.Record("move"))
	g.Step()
	g.Despawn(tp.dead)
	g.Spawn(tapedLoot{[]string{"axe"}})
	group.Set(g, tp.hero, tapedSeed{8})
	tags.Named(g, "hero").Add(tp.hero)
	resources.Insert(g, tapedRound{2})
	note(recorder.Record("fight"))
	g.Step()
	group.Remove[tapedSpot](g, tp.hero)
	resources.Remove[tapedRound](g)
	note(recorder.Record(""))
	tp.file = file.Bytes()
	return tp
}

// requireState compares saved bytes, which a game this small has only one way to order.
func (tp tape) requireState(t *testing.T, g *group.Group, records int) {
	t.Helper()
	var state bytes.Buffer
	require.NoError(t, snapshot.Save(&state, g))
	require.Equal(t, tp.states[records], state.Bytes(), "after %d records", records)
}

func TestARecordingReplaysExactlyToAnyPoint(t *testing.T) {
	tp := recordTape(t)
	golden, err := os.ReadFile("testdata/recording-v1.cbor")
	require.NoError(t, err)
	for _, file := range [][]byte{tp.file, golden} {
		g := tapedGame()
		p, err := snapshot.NewPlayer(bytes.NewReader(file), g)
		require.NoError(t, err)
		for i, want := range []snapshot.Label{{Tick: 0, Phase: "move"}, {Tick: 1, Phase: "fight"}, {Tick: 2}} {
			tp.requireState(t, g, i)
			label, err := p.Next()
			require.NoError(t, err)
			assert.Equal(t, want, label)
			assert.Equal(t, i != 1, p.Touched(tp.hero, "spot"))
		}
		_, err = p.Next()
		assert.Equal(t, io.EOF, err)
		tp.requireState(t, g, 3)
	}
	g := tapedGame()
	p, err := snapshot.NewPlayer(bytes.NewReader(tp.file), g)
	require.NoError(t, err)
	require.NoError(t, p.PlayTo(1))
	p.Close()
	tp.requireState(t, g, 2)
	next := g.Spawn()
	assert.False(t, next.IsLocal() || next == tp.dead)
}

func TestATornOrDamagedRecordingIsGoodUpToThere(t *testing.T) {
	tp := recordTape(t)
	whole := 0
	for n := tp.ends[0]; n < len(tp.file); n++ {
		if n == tp.ends[whole+1] {
			whole++
		}
		g := tapedGame()
		if err := snapshot.Replay(bytes.NewReader(tp.file[:n]), g); n == tp.ends[whole] {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, snapshot.ErrTorn)
		}
		tp.requireState(t, g, whole)

		damaged := bytes.Clone(tp.file)
		damaged[n] ^= 1 << (n % 8)
		err := snapshot.Replay(bytes.NewReader(damaged), g)
		require.True(t, errors.Is(err, snapshot.ErrCorrupt) || errors.Is(err, snapshot.ErrTorn) || errors.Is(err, snapshot.ErrLimit), "byte %d: %v", n, err)
		tp.requireState(t, g, whole)
	}
}

func TestARecordingOpensAfterTheTypesEvolve(t *testing.T) {
	type (
		Place   struct{ East, Y, Z float64 }
		Dice    struct{ Text string }
		Wave    struct{ N int16 }
		Player  struct{}
		oldSeed struct{ Next uint64 }
	)
	tp, g := recordTape(t), group.New()
	g.Register(
		member.Define[Place]("place", member.Formerly("spot"), member.FieldFormerly("East", "X"), member.Default("Z", 9)),
		member.Define[Dice]("seed", member.Private(), member.Version(1), member.Migrate(0, func(old oldSeed) (Dice, error) {
			return Dice{string(rune('0' + old.Next))}, nil
		})),
		member.DefineResource[Wave]("wave", member.Formerly("round")), member.DefineTag[Player]("player", member.Formerly("hero")),
	)
	require.ErrorIs(t, snapshot.Replay(bytes.NewReader(tp.file), g), snapshot.ErrSchema)
	require.NoError(t, snapshot.Replay(bytes.NewReader(tp.file[:tp.ends[2]]), g, snapshot.DropComponents("loot")))
	assert.Equal(t, &Place{5, 2, 9}, group.Mut[Place](g, tp.hero))
	assert.Equal(t, &Dice{"8"}, group.Mut[Dice](g, tp.hero))
	assert.Equal(t, &Wave{2}, resources.Mut[Wave](g))
	assert.True(t, tags.Of[Player](g).Has(tp.hero))
}

func TestARecordingGoesOnThroughALoadAndAFailedCapture(t *testing.T) {
	type Stray struct{}
	tp, g := recordTape(t), tapedGame()
	e := g.Spawn(tapedLoot{})
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g)
	require.NoError(t, err)
	group.Set(g, e, Stray{})
	require.ErrorIs(t, recorder.Record(""), snapshot.ErrUndeclared)
	require.NoError(t, snapshot.Load(bytes.NewReader(tp.states[2]), g))
	require.NoError(t, recorder.Record("load"))
	replayed := tapedGame()
	require.NoError(t, snapshot.Replay(&file, replayed))
	tp.requireState(t, replayed, 2)
}

func TestAWriteErrorEndsARecording(t *testing.T) {
	file, err := os.Create(t.TempDir() + "/tape")
	require.NoError(t, err)
	recorder, err := snapshot.NewRecorder(file, tapedGame())
	require.NoError(t, err)
	require.NoError(t, file.Close())
	first := recorder.Record("")
	require.ErrorIs(t, first, os.ErrClosed)
	assert.Same(t, first, recorder.Record(""))
}

func TestAReplicaGoesOnFromASnapshotsCursor(t *testing.T) {
	server, client := tapedGame(), tapedGame()
	source, e := delta.NewSource(server), server.Spawn(tapedLoot{})
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, server, snapshot.WithCursor(source.Cursor())))
	cursor, err := snapshot.LoadAt(&file, client)
	require.NoError(t, err)
	require.False(t, cursor.IsZero())
	group.Set(server, e, tapedSpot{4, 8})
	data, _, err := source.Since(cursor)
	require.NoError(t, err)
	require.NoError(t, delta.NewReplica(client, delta.StartAt(cursor)).Apply(data))
	assert.NoError(t, delta.Compare(server, client))
}

func TestAGameGoesOnFromARecordingWithTheSameHandles(t *testing.T) {
	r, g := rand.New(rand.NewPCG(1, 2)), tapedGame()
	living := g.SpawnN(8)
	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g)
	require.NoError(t, err)
	for range 40 {
		for range r.IntN(9) { // some live and die between two records
			living = append(living, g.SpawnN(r.IntN(3))...)
			for n := r.IntN(3); n > 0 && len(living) > 0; n-- {
				i := r.IntN(len(living))
				g.Despawn(living[i])
				living = slices.Delete(living, i, i+1)
			}
		}
		require.NoError(t, recorder.Record(""))
		continued, original := tapedGame(), tapedGame()
		require.NoError(t, snapshot.Replay(bytes.NewReader(file.Bytes()), continued))
		var state bytes.Buffer
		require.NoError(t, snapshot.Save(&state, g))
		require.NoError(t, snapshot.Load(&state, original))
		require.Equal(t, original.SpawnN(30), continued.SpawnN(30))
	}
}

// FuzzReplay gives a record's parts right checksums, so that they are read.
func FuzzReplay(f *testing.F) {
	golden, err := os.ReadFile("testdata/recording-v1.cbor")
	require.NoError(f, err)
	rest := bytes.NewReader(golden)
	_, err = savefile.Read(rest, savefile.Limits{})
	require.NoError(f, err)
	start, records := golden[:len(golden)-rest.Len()], deltafile.RecordReader{In: rest, Limit: 1 << 20}
	for r, err := records.Next(); err == nil; r, err = records.Next() {
		m := deltafile.Message{}
		require.NoError(f, m.Parse(r.Delta))
		head := m.Append(nil)
		m.From = 1 // so that each follows the snapshot
		f.Add(append(m.Append(nil), r.Delta[len(head):len(r.Delta)-wire.ChecksumSize]...), uint8(r.Issued), uint8(r.Kept), bytes.Clone(r.Freed))
	}
	f.Fuzz(func(t *testing.T, body []byte, issued, kept uint8, freed []byte) {
		allocation := deltafile.Allocation{Issued: uint64(issued), Kept: uint64(kept), Freed: freed}
		file := deltafile.Record{Delta: wire.Seal(bytes.Clone(body), 0), Allocation: allocation}.Append(bytes.Clone(start))
		g := tapedGame()
		if snapshot.Replay(bytes.NewReader(file), g, snapshot.Limits{Index: 1 << 10}) != nil {
			require.Equal(t, 2, g.Len())
		}
		g.SpawnN(4)
		var state bytes.Buffer
		require.NoError(t, snapshot.Save(&state, g))
		require.NoError(t, snapshot.Load(&state, tapedGame()))
	})
}
