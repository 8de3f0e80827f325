package level_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/member"
)

type (
	Plan  interface{ plan() }
	Idle  struct{}
	Chase struct {
		Whom  entity.ID
		Speed float32
	}
	All []Plan

	Item struct {
		Name  string
		Count int
	}
	// Hoard has a value of every kind.
	Hoard struct {
		Items   []Item
		Tally   map[entity.ID]int
		Notes   map[string]string
		Slots   map[int8]*Item
		Marks   map[Door]bool
		Grid    [2][2]uint8
		Tiles   []int32
		Maybe   *[]entity.ID
		Next    *Hoard
		Plan    Plan
		Wave    complex64
		Huge    uint64
		Odd     float64
		When    time.Time
		Dice    rand.PCG
		Balance *big.Int
		hidden  bool
	}
	// Route is a component that may itself be nil.
	Route []entity.ID
)

func (Idle) plan()   {}
func (*Chase) plan() {}
func (All) plan()    {}

var plans = member.Variant[Plan](member.Case[Idle]("idle"), member.Case[*Chase]("chase", member.Default("Speed", 1.5)), member.Case[All]("all"))

func hoardGame() *group.Group {
	g := newGame()
	g.Register(member.Define[Hoard]("hoard", plans, member.Default("Items.Count", 1)), member.Define[Route]("route@2"))
	return g
}

func hoardOf(a, b entity.ID) Hoard {
	return Hoard{
		Items: []Item{{"key", 1}, {"dust", 0}, {}}, Tally: map[entity.ID]int{a: 1, b: 2, {}: 3},
		Notes: map[string]string{"\xff": "\xfe", "": "\"quoted\" // text\n"}, Slots: map[int8]*Item{-1: nil, 10: {}, 9: {"ring", 2}},
		Marks: map[Door]bool{{a, b}: true, {b, a}: false}, Grid: [2][2]uint8{{1}, {0, 2}}, Tiles: make([]int32, 40), Maybe: &[]entity.ID{b},
		Next: &Hoard{Items: []Item{}, Notes: map[string]string{"b": "", "aa": "x"}, Maybe: new([]entity.ID), Next: &Hoard{}},
		Plan: All{Idle{}, nil, &Chase{a, 1.5}, &Chase{}, (*Chase)(nil)}, Wave: 1 + 2i, Huge: math.MaxUint64, Odd: math.Inf(-1),
		When: time.Date(2031, 5, 4, 10, 0, 0, 5, time.UTC), Dice: *rand.NewPCG(1, 2), Balance: big.NewInt(-7), hidden: true,
	}
}

func TestEveryKindOfValueComesBackAndIsWrittenTheSameWhateverTheHandles(t *testing.T) {
	for _, names := range [][2]level.Name{{"a", "b"}, {"b", "a"}} {
		g, named := hoardGame(), map[level.Name]entity.ID{}
		for _, name := range names {
			named[name] = g.Spawn(name)
		}
		g.Spawn(level.Name("dragon"), hoardOf(named["a"], named["b"]), Route(nil))
		assert.Equal(t, read(t, "testdata/hoard.json"), written(t, g))
	}
	fsys, g := files(), hoardGame()
	put(fsys, "hoard.json", read(t, "testdata/hoard.json"))
	g.SpawnN(3)
	in := spawn(t, fsys, "hoard.json", g)
	assert.Equal(t, hoardOf(in.Named("a"), in.Named("b")), get[Hoard](t, g, in.Named("dragon")))
	assert.Nil(t, get[Route](t, g, in.Named("dragon")))
}

func TestAnOverrideReachesIntoStructsAndPointersAndReplacesTheRest(t *testing.T) {
	fsys, g := files(
		"prefab.json", `"p": {"components": {"hoard": {"Tiles": [1, 2], "Plan": {"chase": {"Speed": 4}}, "Next": {"Huge": 1, "Odd": 2}}}}`,
		"level.json", `"a": {"prefab": "prefab.json", "components": {"hoard": {"Tiles": [3], "Plan": "chase", "Next": {"Odd": 0}}}}`), hoardGame()
	hoard := get[Hoard](t, g, edit(t, fsys, "level.json", g).Named("a"))
	assert.Equal(t, Hoard{Tiles: []int32{3}, Plan: &Chase{Speed: 1.5}, Next: &Hoard{Huge: 1}}, hoard)
	assert.Contains(t, written(t, g), `"hoard": {"Tiles": [3], "Next": {"Odd": 0}, "Plan": {"chase": {}}},`)
}

func TestRenamesDefaultsAndDropsApply(t *testing.T) {
	type (
		Stats struct{ Current, HP, Max int }
		Body  struct{ Limbs []Stats }
		Heavy struct{}
	)
	game := func() *group.Group {
		g := group.New()
		g.Register(member.DefineTag[Heavy]("heavy", member.Formerly("big")), member.Define[Body]("body", member.Formerly("life"),
			member.FieldFormerly("Limbs", "Parts"), member.FieldFormerly("Limbs.Current", "HP"), member.Default("Limbs.Max", 9), member.DropField("Limbs.Shield")))
		return g
	}
	fsys, g := files("old.json", `"a": {"tags": ["big", "gone"], "components": {"life": {"Parts": [{"HP": 3, "Shield": [1]}]}, "mana": 5}}`), game()
	_, err := level.Load(fsys, "old.json", g)
	require.ErrorIs(t, err, level.ErrInvalid)
	in, err := level.Edit(fsys, "old.json", g, level.Drop("mana", "gone"))
	require.NoError(t, err)
	assert.Equal(t, Body{[]Stats{{3, 0, 9}}}, get[Body](t, g, in.Named("a")))
	assert.Contains(t, written(t, g), `"tags": ["heavy"]`)

	reused := Body{[]Stats{{0, 4, 0}}} // a new field has the former name of another
	group.Set(g, in.Named("a"), reused)
	put(fsys, "new.json", written(t, g))
	g = game()
	assert.Equal(t, reused, get[Body](t, g, spawn(t, fsys, "new.json", g).Named("a")))
}

func TestDefaultsApplyAtEveryLevelOfARecursiveType(t *testing.T) {
	type Branch struct {
		Length int
		Twigs  []Branch
	}
	g := group.New()
	g.Register(member.Define[Branch]("branch", member.Default("Length", 3)))
	in := spawn(t, files("l.json", `"a": {"components": {"branch": {"Twigs": [{}]}}}`), "l.json", g)
	assert.Equal(t, Branch{3, []Branch{{Length: 3}}}, get[Branch](t, g, in.Named("a")))
}

type (
	PurseV0 struct{ Gold, Silver int }
	Purse   struct{ Coins, Debt int }
)

func (Purse) plan() {}

func toCoins(old PurseV0) (Purse, error) {
	if old.Gold < 0 {
		return Purse{}, errors.New("no debts")
	}
	return Purse{Coins: 100*old.Gold + old.Silver}, nil
}

func TestMigrationsApplyToLevelsPrefabsAndOverrides(t *testing.T) {
	purseOf := func(prefab, override string) (Purse, error) {
		g := group.New()
		g.Register(member.Define[Purse]("purse", member.Version(1), member.Migrate(0, toCoins)))
		in, err := level.Edit(files("p.json", `"p": {"components": {`+prefab+`}}`, "l.json", `"a": {"prefab": "p.json", "components": {`+override+`}}`), "l.json", g)
		if err != nil {
			return Purse{}, err
		}
		if override != "" {
			assert.Contains(t, written(t, g), `"purse@1": {`)
		}
		return get[Purse](t, g, in.Named("a")), nil
	}
	const old, today = `"purse": {"Gold": 2, "Silver": 5}`, `"purse@1": {"Coins": 7}`
	for _, c := range []struct {
		prefab, override string
		want             Purse
	}{
		{old, ``, Purse{205, 0}},
		{old, `"purse": {"Silver": 9}`, Purse{209, 0}},
		{old, `"purse@1": {"Debt": 1}`, Purse{205, 1}},
		{today, `"purse": {"Gold": 1, "Silver": 0}`, Purse{100, 0}},
	} {
		got, err := purseOf(c.prefab, c.override)
		require.NoError(t, err)
		assert.Equal(t, c.want, got)
	}
	for override, want := range map[string]string{
		`"purse": {"Silver": 9}`:             `it overrides some fields of an older type, and p.json:1 has another version`,
		`"purse": {"Gold": -1, "Silver": 0}`: `l.json:1: entities.a.components.purse: migration failed from version 0: no debts`,
		`"purse": {"Coins": 1}`:              `today's is written "purse@1"`,
	} {
		_, err := purseOf(today, override)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheCasesOfAVariantAreRenamedMigratedAndDropped(t *testing.T) {
	type (
		Reward interface{ plan() }
		Chest  struct{ Rewards []Reward }
	)
	g := group.New()
	g.Register(member.Define[Chest]("chest", member.Variant[Reward](member.DropCase("curse"),
		member.Case[Purse]("purse", member.Formerly("bag"), member.Version(1), member.Migrate(0, toCoins)))))
	in := edit(t, files("l.json", `"a": {"components": {"chest": {"Rewards": [{"bag": {"Gold": 1}}, {"curse": 3}, {"purse@1": {"Debt": 2}}]}}}`), "l.json", g)
	assert.Equal(t, Chest{[]Reward{Purse{100, 0}, nil, Purse{0, 2}}}, get[Chest](t, g, in.Named("a")))
	assert.Contains(t, written(t, g), `[{"purse@1": {"Coins": 100}}, null, {"purse@1": {"Debt": 2}}]`)

	_, err := level.Load(files("l.json", `"a": {"components": {"chest": {"Rewards": ["purs"]}}}`), "l.json", g)
	assert.ErrorContains(t, err, `chest.Rewards[0]: there is no case "purs"; the nearest is "purse"`)
}
