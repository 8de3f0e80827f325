package snapshot_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// The types of the sample game. The golden files hold them, so they never change.
type (
	Place   struct{ X, Y float64 }
	Speed   struct{ X, Y float32 }
	Title   string
	Frozen  struct{}
	Caption struct{ Draw func() }
	Pack    struct {
		Items  []string
		Debts  map[entity.ID]int64
		Owner  *entity.ID
		Packed time.Time
		secret []byte
	}
	Luck struct {
		Dice  rand.PCG
		Rolls uint64
	}
	Champion struct{}
	SlotInfo struct {
		Name   string
		Played time.Duration
	}
)

var (
	sampleCore = member.NewRegistry(
		member.Define[Place]("place"), member.Define[Speed]("speed"), member.Define[Frozen]("frozen"),
		member.DefineResource[Luck]("luck"), member.DefineTag[Champion]("champion"),
	)
	sampleStory = member.NewRegistry(member.Define[Title]("title"), member.Define[Pack]("pack", member.Private()))
	sampleUI    = member.NewRegistry(member.Define[Caption]("caption", member.Transient()))
)

func emptySample() *group.Group {
	g := group.New()
	g.AddWorld("core", sampleCore)
	g.AddWorld("story", sampleStory)
	g.AddWorld("ui", sampleUI)
	return g
}

// playedSample has some of everything that a file can hold.
func playedSample() *group.Group {
	g := emptySample()
	first, second := g.Spawn(Place{}), g.Spawn(Place{})
	hero := g.Spawn(Place{1.5, math.Copysign(0, -1)}, Speed{1, 2}, Title("héro"))
	g.Spawn(Place{3, 4}, Speed{0.1, float32(math.Inf(-1))}, group.ChildOf{Parent: hero})
	g.Spawn(Place{5, 6}, Speed{})
	g.Despawn(first)
	ghost := g.Spawn(Place{math.Float64frombits(0x7ff8000000000abc), 7}, Speed{}, Title("\xff"))
	g.Spawn(Frozen{})
	g.Spawn()
	g.Despawn(second)
	group.Set(g, hero, Pack{
		Items: []string{}, Debts: map[entity.ID]int64{ghost: math.MinInt64, second: 3}, Owner: &hero,
		Packed: time.Date(2031, 5, 4, 10, 0, 0, 7, time.UTC), secret: []byte{1, 2},
	})
	tags.Of[Champion](g).Add(hero)
	tags.Named(g, "haunted").Add(ghost)
	resources.Insert(g, Luck{*rand.NewPCG(1, 2), math.MaxUint64})
	resources.Insert(g.World("story"), Luck{Rolls: 1})
	g.Step()
	g.Step()
	return g
}

func groupOf(defs ...member.Definition) *group.Group {
	g := group.New()
	g.Register(defs...)
	return g
}

func bytesOf(t testing.TB, g *group.Group, opts ...snapshot.SaveOption) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g, opts...))
	return file.Bytes()
}

func loadBytes(data []byte, g *group.Group, opts ...snapshot.LoadOption) error {
	return snapshot.Load(bytes.NewReader(data), g, opts...)
}

// reloaded loads a save of from into into, and returns into.
func reloaded(t testing.TB, from, into *group.Group, opts ...snapshot.LoadOption) *group.Group {
	t.Helper()
	require.NoError(t, loadBytes(bytesOf(t, from), into, opts...))
	return into
}

func valueOf[T any](t testing.TB, g *group.Group, e entity.ID) T {
	t.Helper()
	v, ok := group.Get[T](g, e)
	require.True(t, ok, "%v has no %T", e, v)
	return v
}

func rowOrder[T any](g *group.Group, filters ...join.Filter) (order []entity.ID) {
	for e := range join.New1[join.Read[T]](g, filters...).All() {
		order = append(order, e)
	}
	return order
}
