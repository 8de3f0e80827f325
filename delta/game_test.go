package delta_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

type (
	Position struct{ X, Y float32 }
	Health   struct {
		Now    int16
		Shield bool
		Max    uint64
		Resist [3]uint8
	}
	Bag struct {
		Items  []string
		Counts map[string]int64
	}
	Target struct{ Entity entity.ID }
	Frozen struct{}
	Aim    struct {
		Angle float32
		Range float64
	}
	// Terrain has each kind of field that format 2 patches.
	Terrain struct {
		Tiles   [300]uint8
		Heights [20]float32
	}
	Secret  struct{ Code int }
	Label   struct{ Text string }
	Score   struct{ Points int64 }
	Weather struct{ Clouds []uint8 }
	Boss    struct{}
	Picked  struct{}
)

var (
	coreTypes = member.NewRegistry(
		member.Define[Position]("position"), member.Define[Health]("health"), member.Define[Frozen]("frozen"),
		member.Define[Aim]("aim", member.Quantize("Angle", -4, 4, 0.125), member.Quantize("Range", 0, 1000, 0.25)),
		member.DefineResource[Score]("score"), member.DefineResource[Weather]("weather"), member.DefineTag[Boss]("boss"),
	)
	ruleTypes = member.NewRegistry(
		member.Define[Bag]("bag"), member.Define[Target]("target"), member.Define[Secret]("secret", member.Private()),
		member.Define[Terrain]("terrain", member.Quantize("Heights", 1, 5, 0.5)),
	)
	uiTypes = member.NewRegistry(member.Define[Label]("label", member.Transient()), member.DefineTag[Picked]("picked", member.Transient()))
)

func newGame() *group.Group {
	g := group.New()
	g.AddWorld("core", coreTypes)
	g.AddWorld("rules", ruleTypes)
	g.AddWorld("ui", uiTypes)
	return g
}

// link is a server and one client with nothing lost between them.
type link struct {
	t              testing.TB
	server, client *group.Group
	source         *delta.Source
	replica        *delta.Replica
	packed         bool // it asks for format 2
}

func newLink(t testing.TB, opts ...delta.SourceOption) *link {
	l := &link{t: t, server: newGame(), client: newGame()}
	l.source, l.replica = delta.NewSource(l.server, opts...), delta.NewReplica(l.client)
	return l
}

// inBothFormats runs a test on a link of each format.
func inBothFormats(t *testing.T, test func(*testing.T, *link)) {
	t.Run("format 1", func(t *testing.T) { test(t, newLink(t)) })
	t.Run("format 2", func(t *testing.T) { test(t, newPackedLink(t)) })
}

func newPackedLink(t testing.TB, opts ...delta.SourceOption) *link {
	l := newLink(t, opts...)
	l.packed = true
	return l
}

// asking returns c as the link passes it.
func (l *link) asking(c delta.Cursor) delta.Cursor {
	if l.packed {
		return c.WithFormat(2)
	}
	return c
}

func (l *link) since(c delta.Cursor) ([]byte, delta.Cursor) {
	l.t.Helper()
	data, next, err := l.source.Since(l.asking(c))
	require.NoError(l.t, err)
	return data, next
}

// send brings the client up to date, and returns the delta.
func (l *link) send() []byte {
	l.t.Helper()
	data, next := l.since(l.replica.Cursor())
	require.NoError(l.t, l.replica.Apply(data))
	require.Equal(l.t, next, l.replica.Cursor())
	return data
}

func (l *link) sync() []byte {
	l.t.Helper()
	data := l.send()
	require.NoError(l.t, delta.Compare(l.server, l.client))
	return data
}

// encoder is a view or a budget.
type encoder interface {
	Encode(delta.Cursor) ([]byte, delta.Cursor, error)
}

func (l *link) encode(e encoder) []byte {
	l.t.Helper()
	_, err := l.source.Capture()
	require.NoError(l.t, err)
	data, _, err := e.Encode(l.asking(l.replica.Cursor()))
	require.NoError(l.t, err)
	return data
}

func (l *link) sendThrough(e encoder) []byte {
	l.t.Helper()
	data := l.encode(e)
	require.NoError(l.t, l.replica.Apply(data))
	return data
}

func get[T any](t testing.TB, g *group.Group, e entity.ID) T {
	t.Helper()
	v, ok := group.Get[T](g, e)
	require.True(t, ok, "%v has no %T", e, v)
	return v
}

func saved(t testing.TB, g *group.Group) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	return file.Bytes()
}

func load(t testing.TB, g *group.Group, file []byte) {
	t.Helper()
	require.NoError(t, snapshot.Load(bytes.NewReader(file), g))
}

// sendFromAnywhere is send that starts again if the replica's cursor cannot be served.
func (l *link) sendFromAnywhere() {
	l.t.Helper()
	data, _, err := l.source.Since(l.replica.Cursor())
	if errors.Is(err, delta.ErrCursor) {
		data, _ = l.since(delta.Cursor{})
	}
	require.NoError(l.t, l.replica.Apply(data))
}

// catchUp sends deltas until a budget leaves nothing for later.
func (l *link) catchUp(b *delta.Budget) {
	l.t.Helper()
	l.sendThrough(b)
	for i := 0; b.Deferred() > 0; i++ {
		require.Less(l.t, i, 10_000)
		l.sendThrough(b)
	}
}

func groupOf(definitions ...member.Definition) *group.Group {
	g := group.New()
	g.Register(definitions...)
	return g
}
