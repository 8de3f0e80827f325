package resources_test

import (
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
)

type (
	Weather struct{ Wind int }
	Canvas  struct{ Draw func() }
)

func TestResourcesAreReachedByName(t *testing.T) {
	g := group.New()
	g.Register(member.DefineResource[Weather]("weather"))
	resources.Insert(g, Canvas{})
	_, err := resources.GetCBOR(g, "weather")
	assert.ErrorIs(t, err, resources.ErrAbsent)

	gale, err := cbor.Marshal(Weather{9})
	require.NoError(t, err)
	require.NoError(t, resources.SetCBOR(g, "weather", gale))
	assert.ErrorIs(t, resources.SetCBOR(g, "weather", gale[:3]), resources.ErrValue)
	assert.ErrorIs(t, resources.SetCBOR(g, "climate", gale), resources.ErrUnknown)
	assert.Equal(t, Weather{9}, *resources.Must[Weather](g))
	data, err := resources.GetCBOR(g, "weather")
	require.NoError(t, err)
	assert.Equal(t, gale, data)

	list := resources.List(g)
	require.Len(t, list, 2)
	assert.Equal(t, []bool{false, true}, []bool{list[0].Declared, list[1].Declared})
	_, err = resources.GetCBOR(g, list[0].Name)
	assert.ErrorIs(t, err, resources.ErrValue)

	assert.True(t, resources.RemoveNamed(g, list[0].Name))
	assert.False(t, resources.RemoveNamed(g, "climate"))
	assert.Equal(t, list[1:], resources.List(g))
}

func TestAMissingResourceNamesItsPointer(t *testing.T) {
	g := group.New()
	resources.Insert(g, &Weather{})
	assert.PanicsWithValue(t, "resources: the group has no resources_test.Weather, but it has a *resources_test.Weather; "+
		"insert the value and not its address, or ask for the pointer type", func() { resources.Must[Weather](g) })
}

func TestAResourceIsNotLentTwiceInOneCall(t *testing.T) {
	g := group.New()
	resources.InsertAll(g, Weather{}, Canvas{})
	assert.Panics(t, func() { resources.Lend2(g, func(_, _ *Weather) {}) })
	assert.Panics(t, func() { resources.Lend3(g, func(*Weather, *Canvas, *Weather) {}) })
	assert.Panics(t, func() { resources.Lend3(g, func(*Canvas, *Weather, *Weather) {}) })
	assert.True(t, resources.RemoveNamed(g, resources.List(g)[0].Name), "none stays lent")
}
