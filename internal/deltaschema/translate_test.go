package deltaschema_test

import (
	"math"
	"runtime"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltaschema"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/tags"
)

type (
	Position struct{ X, Y float32 }
	Score    struct{ Points int32 }
)

func get[T any](t *testing.T, g *group.Group, e entity.ID) T {
	value, ok := group.Get[T](g, e)
	require.True(t, ok)
	return value
}

func groupOf(definitions ...member.Definition) *group.Group {
	g := group.New()
	g.Register(definitions...)
	return g
}

func TestAnEarlierBuildGetsWhatItKnows(t *testing.T) {
	type (
		oldUnit struct {
			X    float32
			Gold [2]int32
		}
		newUnit struct {
			Mana uint8
			Gold [2]int64
			X    float32
		}
		oldNode struct {
			Next  *oldNode
			Costs map[int32]uint64
		}
		newNode struct {
			Name  string
			Next  *newNode
			Costs map[int64]uint32
		}
		oldFlag struct{ Team uint8 }
		newFlag struct {
			Team  uint8
			Motto string
		}
	)
	coarse := member.Quantize("X", 0, 100, 0.5)
	server := groupOf(member.Define[newUnit]("unit", coarse), member.Define[newFlag]("flag"), member.Define[Position]("position"),
		member.DefineResource[newNode]("route"), member.DefineResource[Score]("score"))
	client := groupOf(member.Define[oldUnit]("unit", coarse), member.Define[oldFlag]("flag"), member.DefineResource[oldNode]("route"))
	translator, err := deltaschema.NewTranslator(delta.Schema(server), delta.Schema(client))
	require.NoError(t, err)
	source, replica := delta.NewSource(server), delta.NewReplica(client)
	send := func() error {
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, err)
		if data, err = translator.Append(nil, data); err != nil {
			return err
		}
		return replica.Apply(data)
	}

	es := server.SpawnN(2, newUnit{1, [2]int64{-2, 3}, 4}, newFlag{7, "onward"}, Position{})
	tags.Named(server, "red").Add(es[0])
	resources.Insert(server, newNode{"a", &newNode{Costs: map[int64]uint32{-1: 2}}, nil})
	resources.Insert(server, Score{1})
	require.NoError(t, send())
	group.Mut[newUnit](server, es[0]).X = 9
	group.Mut[newUnit](server, es[1]).Gold[0] = math.MinInt32
	require.NoError(t, send())
	assert.Equal(t, oldUnit{9, [2]int32{-2, 3}}, get[oldUnit](t, client, es[0]))
	assert.Equal(t, oldUnit{4, [2]int32{math.MinInt32, 3}}, get[oldUnit](t, client, es[1]))
	assert.Equal(t, oldFlag{7}, get[oldFlag](t, client, es[1]))
	assert.True(t, tags.Named(client, "red").Has(es[0]))
	route, _ := resources.Get[oldNode](client)
	assert.Equal(t, oldNode{Next: &oldNode{Costs: map[int32]uint64{-1: 2}}}, route)

	group.Mut[newUnit](server, es[1]).Gold[0]--
	err = send()
	assert.ErrorContains(t, err, "Gold")
	assert.ErrorContains(t, err, "-2147483649 does not fit int32")
}

func TestATranslatorRefusesEveryOtherDifferenceByName(t *testing.T) {
	type (
		wider   struct{ X, Y, Z float32 }
		retyped struct{ X float64 }
	)
	here := delta.Schema(groupOf(member.Define[Position]("position")))
	for why, there := range map[string]member.Definition{
		`"place" is sent there but not here`:        member.Define[Position]("place"),
		"field Z is there but not here":             member.Define[wider]("position"),
		"field X is float32 here and float64 there": member.Define[retyped]("position"),
		"field Y is quantized":                      member.Define[Position]("position", member.Quantize("Y", 0, 1, 0.5)),
	} {
		_, err := deltaschema.NewTranslator(here, delta.Schema(groupOf(there)))
		assert.ErrorContains(t, err, why)
	}
}

// Seen from one of its inner parts, a shape that points outward many times unfolds many times.
func TestASmallSchemaCannotClaimMuchMemory(t *testing.T) {
	type Unit struct {
		Gear struct{ Hand struct{ Damage int32 } }
	}
	root, gear, hand := &codec.Shape{Kind: codec.Struct}, &codec.Shape{Kind: codec.Struct}, &codec.Shape{Kind: codec.Struct}
	root.Fields, gear.Fields = []codec.Field{{Name: "Gear", Shape: gear}}, []codec.Field{{Name: "Hand", Shape: hand}}
	for i := range 100 {
		name := strconv.Itoa(i)
		root.Fields = append(root.Fields, codec.Field{Name: name, Shape: &codec.Shape{Kind: codec.Bool}})
		gear.Fields = append(gear.Fields, codec.Field{Name: name, Shape: &codec.Shape{Kind: codec.Pointer, Elem: root}})
		hand.Fields = append(hand.Fields, codec.Field{Name: name, Shape: &codec.Shape{Kind: codec.Pointer, Elem: gear}})
	}
	ours := delta.Schema(groupOf(member.Define[Unit]("unit")))
	theirs := deltaschema.Schema{{Name: "unit"}: {Shape: root}}.Encode()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := deltaschema.NewTranslator(ours, theirs)
	_, reverse := deltaschema.NewTranslator(theirs, ours)
	runtime.ReadMemStats(&after)
	assert.ErrorContains(t, err, "there but not here")
	assert.ErrorContains(t, reverse, "there but not here")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20), "for a schema of %d bytes", len(theirs))
}
