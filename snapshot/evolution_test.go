package snapshot_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

// evolve saves old as the component "health", and loads it as a New.
func evolve[New, Old any](t *testing.T, old Old, saved []member.Option, now ...member.Option) (New, string, error) {
	t.Helper()
	from, into := groupOf(member.Define[Old]("health", saved...)), groupOf(member.Define[New]("health", now...))
	e := from.Spawn(old)
	var report snapshot.Report
	err := loadBytes(bytesOf(t, from), into, snapshot.ReportTo(&report))
	v, _ := group.Get[New](into, e)
	return v, report.String(), err
}

type oldHealth struct {
	HP  int16
	Max uint32
}

func TestFieldsMayBeReorderedAddedAndWidened(t *testing.T) {
	type health struct {
		Max   *float64
		Label string
		HP    int64
	}
	v, report, err := evolve[health](t, oldHealth{-5, 70000}, nil)
	require.NoError(t, err)
	assert.Equal(t, health{Max: new(70000.0), HP: -5}, v)
	assert.Contains(t, report, `component "health", field HP: converted from int16 to int64`)
	assert.Contains(t, report, `component "health", field Label: zeroed`)
}

func TestDataWithNoHomeNamesTheWayOut(t *testing.T) {
	type narrow struct {
		HP  int16
		Max uint16
	}
	type short struct{ HP int16 }
	type textual struct{ HP, Max string }
	_, _, err := evolve[narrow](t, oldHealth{Max: 7000}, nil)
	require.NoError(t, err)
	_, _, err = evolve[narrow](t, oldHealth{Max: 70000}, nil)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	require.EqualError(t, err, `snapshot: component "health", field Max: 70000 does not fit uint16 (entity 0v1); define the type with member.Version and member.Migrate`)
	_, _, err = evolve[short](t, oldHealth{}, nil)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	assert.Regexp(t, `"health", field Max: .*member.DropField`, err.Error())
	_, _, err = evolve[textual](t, oldHealth{}, nil)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	assert.Regexp(t, `field HP: saved as int16.*member.Migrate`, err.Error())
}

func TestOneLineRulesReachNestedFields(t *testing.T) {
	type oldItem struct {
		N      uint8
		Weight int
	}
	type old struct {
		Loot map[string][]*oldItem
		Grid [2]uint8
	}
	type item struct {
		Count int
		Wear  float32
	}
	type bag struct {
		Items map[string][]*item
		Grid  []int
		Size  struct{ W, H uint8 }
		Names []string
	}
	v, report, err := evolve[bag](t, old{map[string][]*oldItem{"a": {{3, 9}, nil}}, [2]uint8{1, 2}}, nil,
		member.FieldFormerly("Items", "Stuff", "Loot"), member.FieldFormerly("Items.Count", "N"), member.DropField("Items.Weight"),
		member.Default("Items.Wear", 0.1), member.Default("Size.H", 4), member.Default("Names", []string{"new"}))
	require.NoError(t, err)
	want := bag{Items: map[string][]*item{"a": {{3, 0.1}, nil}}, Grid: []int{1, 2}, Names: []string{"new"}}
	want.Size.H = 4
	assert.Equal(t, want, v)
	for _, line := range []string{"Items: renamed from Loot to Items", "Items.Weight: dropped", "Items.Wear: defaulted", "Size.W: zeroed"} {
		assert.Contains(t, report, line)
	}
}

func TestRulesApplyAtEveryLevelOfARecursiveType(t *testing.T) {
	type old struct {
		N    int8
		Next *old
	}
	type list struct {
		Value int
		Next  *list
	}
	v, _, err := evolve[list](t, old{1, &old{2, &old{3, nil}}}, nil, member.FieldFormerly("Value", "N"))
	require.NoError(t, err)
	assert.Equal(t, list{1, &list{2, &list{3, nil}}}, v)
}

func TestRulesLeaveCurrentSavesAlone(t *testing.T) {
	type reordered struct{ Max, HP, Current int }
	type health struct{ Current, HP, Max int }
	v, report, err := evolve[health](t, reordered{0, 2, 1}, nil, member.Default("Max", 100), member.FieldFormerly("Current", "HP"))
	require.NoError(t, err)
	assert.Equal(t, health{1, 2, 0}, v)
	assert.Empty(t, report)
}

func TestMigrationsRunInAChain(t *testing.T) {
	type fraction struct{ Left float64 }
	type percent struct{ Left int }
	errDead := errors.New("no maximum")
	rules := []member.Option{
		member.Version(2),
		member.Migrate(1, func(f fraction) (percent, error) { return percent{int(f.Left * 100)}, nil }),
		member.Migrate(0, func(h oldHealth) (fraction, error) {
			if h.Max == 0 {
				return fraction{}, errDead
			}
			return fraction{float64(h.HP) / float64(h.Max)}, nil
		}),
	}
	at := func(version uint32) []member.Option { return []member.Option{member.Version(version)} }
	v, report, err := evolve[percent](t, oldHealth{1, 4}, nil, rules...)
	require.NoError(t, err)
	assert.Equal(t, percent{25}, v)
	assert.Equal(t, `component "health": migrated from version 0 to 2`, report)
	v, _, _ = evolve[percent](t, fraction{0.5}, at(1), rules...)
	assert.Equal(t, percent{50}, v)
	v, _, _ = evolve[percent](t, percent{7}, at(2), rules...)
	assert.Equal(t, percent{7}, v)

	_, _, err = evolve[percent](t, percent{7}, at(3), rules...)
	require.ErrorIs(t, err, snapshot.ErrNewer)
	_, _, err = evolve[percent](t, oldHealth{}, nil, rules...)
	require.ErrorIs(t, err, errDead)
	assert.ErrorIs(t, err, snapshot.ErrSchema)
}

func TestRulesThatCannotApplyPanicWhenDefined(t *testing.T) {
	same := func(h oldHealth) (oldHealth, error) { return h, nil }
	for message, opts := range map[string][]member.Option{
		"has no field Hp":              {member.FieldFormerly("Hp", "Life")},
		"has no field Stats":           {member.DropField("Stats.Old")},
		"-1 does not fit uint32":       {member.Default("Max", -1)},
		"raise it with member.Version": {member.Migrate(0, same)},
		"two migrations":               {member.Version(1), member.Migrate(0, same), member.Migrate(0, same)},
		"no later migration takes":     {member.Version(1), member.Migrate(0, func(oldHealth) (int, error) { return 0, nil })},
		"has no saved fields":          {member.Transient(), member.Version(1)},
	} {
		func() {
			defer func() { assert.Contains(t, recover(), message) }()
			member.Define[oldHealth]("health", opts...)
		}()
	}
}

func TestWholeTypesMayBeRenamedOrDropped(t *testing.T) {
	saved := playedSample()
	g := group.New()
	g.AddWorld("story", member.NewRegistry(
		member.Define[Place]("position", member.Formerly("place")), member.Define[Speed]("speed"), member.Define[Title]("title"),
		member.Define[Frozen]("frozen", member.Transient()),
		member.DefineResource[Luck]("fortune", member.Formerly("luck")), member.DefineTag[Champion]("hero", member.Formerly("champion")),
	))
	data, before := bytesOf(t, saved), bytesOf(t, g)
	err := loadBytes(data, g)
	require.ErrorIs(t, err, snapshot.ErrSchema)
	require.ErrorContains(t, err, `component "frozen" is now transient; load with snapshot.DropComponents("frozen")`)
	require.ErrorContains(t, loadBytes(data, g, snapshot.DropComponents("frozen")),
		`component "pack" is not declared; declare it, give its new name member.Formerly("pack"), or load with snapshot.DropComponents("pack")`)
	require.Equal(t, before, bytesOf(t, g))

	var report snapshot.Report
	require.NoError(t, loadBytes(data, g, snapshot.DropComponents("frozen", "pack"), snapshot.DropTags("haunted"), snapshot.ReportTo(&report)))
	assert.Equal(t, saved.Len(), g.Len())
	assert.ElementsMatch(t, rowOrder[Place](saved), rowOrder[Place](g))
	assert.Equal(t, resources.Must[Luck](saved), resources.Must[Luck](g))
	assert.Equal(t, 1, tags.Of[Champion](g).Len())
	assert.Zero(t, tags.Named(g, "haunted").Len())
	assert.Equal(t, `component "frozen": dropped
component "pack": dropped
component "position": renamed from place to position
resource "fortune": renamed from luck to fortune
tag "hero": renamed from champion to hero
tag "haunted": dropped`, report.String())
}

func TestResourcesNeedTheirTypeAndTheirWorld(t *testing.T) {
	saved := emptySample()
	resources.Insert(saved.World("ui"), Luck{})
	data, undeclared := bytesOf(t, saved), group.New()
	undeclared.AddWorld("ui", nil)
	require.ErrorContains(t, loadBytes(data, undeclared), `resource "luck" is not declared`)
	require.ErrorContains(t, loadBytes(data, groupOf(member.DefineResource[Luck]("luck"))), `belongs to the world "ui"`)
	assert.NoError(t, loadBytes(data, undeclared, snapshot.DropResources("luck")))
}

func TestTwoSavedComponentsCannotShareAHome(t *testing.T) {
	saved := emptySample()
	saved.Spawn(Place{}, Speed{})
	err := loadBytes(bytesOf(t, saved), groupOf(member.Define[Place]("place", member.Formerly("speed"))))
	require.ErrorIs(t, err, snapshot.ErrSchema)
	assert.ErrorContains(t, err, `components "place" and "speed" would both load as "place"`)
}

func TestAMarkerKeepsItsEntitiesWhenItIsDeclared(t *testing.T) {
	old := group.New()
	e := old.Spawn()
	tags.Of[Champion](old).Add(e)
	var report snapshot.Report
	g := reloaded(t, old, groupOf(member.DefineTag[Champion]("champion")), snapshot.ReportTo(&report))
	assert.True(t, tags.Of[Champion](g).Has(e))
	assert.Contains(t, report.String(), `tag "champion": renamed from`)
}

func TestNilBytesLoadAsAnEmptyStringButANilPointerDoesNot(t *testing.T) {
	type Note[T any] struct{ Text T }
	old, g := groupOf(member.Define[Note[[]byte]]("note")), groupOf(member.Define[Note[string]]("note"))
	e := old.Spawn(Note[[]byte]{})
	assert.Empty(t, valueOf[Note[string]](t, reloaded(t, old, g), e).Text)

	old = groupOf(member.Define[Note[*string]]("note"))
	old.Spawn(Note[*string]{})
	assert.ErrorIs(t, loadBytes(bytesOf(t, old), g), snapshot.ErrSchema)
}
