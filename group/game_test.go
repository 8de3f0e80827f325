package group_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

type (
	Position struct{ X, Y float64 }
	Velocity struct{ X, Y float64 }
	Health   struct{ Points int }
	Frozen   struct{}
	Label    struct{ Text string }
	Burning  struct{ Lift float64 } // in no registry

	Unit struct {
		Position Position
		Health   Health
		Label    Label
	}
)

var (
	core = member.NewRegistry(
		member.Define[Position]("position"),
		member.Define[Velocity]("velocity"),
		member.Define[Health]("health"),
		member.Define[Frozen]("frozen"),
	)
	ui = member.NewRegistry(member.Define[Label]("label"))
)

func newGame(opts ...group.Option) *group.Group {
	g := group.New(opts...)
	g.AddWorld("core", core)
	g.AddWorld("ui", ui)
	return g
}

func get[T any](t *testing.T, g *group.Group, e entity.ID) T {
	t.Helper()
	v, ok := group.Get[T](g, e)
	require.True(t, ok, "%v has no %T", e, v)
	return v
}

func having[T any](g *group.Group) []entity.ID {
	return slices.Collect(join.New0(g, join.With[T]()).All())
}

// refuses checks that do panics with a message that has each of the words.
func refuses(t *testing.T, do func(), words ...string) {
	t.Helper()
	var failure any
	func() {
		defer func() { failure = recover() }()
		do()
	}()
	require.NotNil(t, failure, "no panic")
	for _, word := range words {
		assert.Contains(t, fmt.Sprint(failure), word)
	}
}
