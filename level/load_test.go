package level_test

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

//go:embed testdata
var embedded embed.FS

func TestAnEmbeddedLevelLoadsWithItsReferencesAndDeclaresNothing(t *testing.T) {
	fsys, err := fs.Sub(embedded, "testdata")
	require.NoError(t, err)
	g := newGame()
	watch := g.Spawn(identity.ID("faction/watch"))
	group.OnAdd(g, func(e entity.ID, door Door) { assert.True(t, group.Has[Room](g, door.To), "the level is whole") })
	in := spawn(t, fsys, "keep.json", g)

	assert.Equal(t, Door{in.Named("cellar"), watch}, get[Door](t, g, in.Named("gate")))
	assert.Equal(t, identity.ID("room/cellar"), get[identity.ID](t, g, in.Named("cellar")))
	assert.Equal(t, Weapon{9, in.Named("north")}, get[Weapon](t, g, in.Named("north/gun")))
	assert.Equal(t, []entity.ID{in.Named("north/gun")}, g.Children(in.Named("north")))
	assert.True(t, tags.Of[Solid](g).Has(in.Named("north")))
	assert.Zero(t, in.Named("south"))
	assert.Empty(t, in.Cut)
	assert.Equal(t, newGame().Schema(), g.Schema())

	cut := spawn(t, fsys, "keep.json", newGame()).Cut
	require.Len(t, cut, 1)
	assert.Equal(t, identity.ID("faction/watch"), cut[0].ID)
}

func TestAnInstanceFollowsItsPrefabInAllThatItDoesNotOverride(t *testing.T) {
	fsys := samples(t)
	put(fsys, "props/tower.json", strings.NewReplacer(`"Armour": 2, "Points": 50}`, `"Armour": 5, "Points": 60}, "room": {}`,
		`"gun": {`, `"flag": {"parent": "gun"}, "gun": {`).Replace(read(t, "testdata/props/tower.json")))
	g := newGame()
	in := spawn(t, fsys, "keep.json", g)
	assert.Equal(t, Health{5, 80, 100}, get[Health](t, g, in.Named("north")))
	assert.True(t, group.Has[Room](g, in.Named("north")))
	assert.Equal(t, []entity.ID{in.Named("north/flag")}, g.Children(in.Named("north/gun")))
}

func TestPrefabsNestAndAnInstanceCanTakeAway(t *testing.T) {
	fsys := files(
		"big.json", `"big": {"prefab": "props/tower.json", "components": {"health": {"Armour": 9}}}, "big/gun": {"components": {"door": {"To": "lamp"}}},
			"lamp": {"parent": "big/gun"}`,
		"fort.json", `"fort": {}, "east": {"prefab": "big.json", "parent": "fort"}, "west": {"prefab": "./big.json", "parent": "fort"}`,
		"level.json", `"a": {"prefab": "fort.json"}, "a/west/lamp": null, "a/east/lamp": {"parent": null},
			"a/west": {"without": ["health"], "withoutTags": ["solid"]}`)
	fsys["props/tower.json"] = samples(t)["props/tower.json"]
	g := newGame()
	in := edit(t, fsys, "level.json", g)
	assert.Len(t, in.Entities, 6)
	assert.Equal(t, Health{9, 50, 100}, get[Health](t, g, in.Named("a/east")))
	assert.Equal(t, in.Named("a/west"), get[Weapon](t, g, in.Named("a/west/gun")).Mount)
	assert.Equal(t, in.Named("a/east/lamp"), get[Door](t, g, in.Named("a/east/gun")).To)
	assert.Zero(t, get[Door](t, g, in.Named("a/west/gun")).To)
	assert.False(t, group.Has[Health](g, in.Named("a/west")) || tags.Of[Solid](g).Has(in.Named("a/west")))
	assert.Equal(t, `{
  "format": 1,
  "entities": {
    "a": {
      "prefab": "fort.json",
    },
    "a/east/lamp": {
      "parent": null,
    },
    "a/west": {
      "withoutTags": ["solid"],
      "without": ["health"],
    },
    "a/west/lamp": null,
  },
}
`, written(t, g))
}

func TestAMistakeHasItsLineItsPathAndTheNearestName(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"keep.json", `"door"`, `"dorr"`, `keep.json:15: entities.gate.components.dorr: there is no declared component "dorr"; the nearest is "door"`},
		{"keep.json", `"X"`, `"x"`, `keep.json:16: entities.gate.components.place.x: there is no field "x"; the nearest is "X"`},
		{"keep.json", `"To": "cellar"`, `"To": "celar"`, `keep.json:15: entities.gate.components.door.To: there is no entity "celar"; the nearest is "cellar"`},
		{"keep.json", `"To": "cellar"`, `"To": 3`, `keep.json:15: entities.gate.components.door.To: a reference is a name in quotes`},
		{"keep.json", `["solid"]`, `["soild"]`, `keep.json:12: entities.gate.tags[0]: there is no tag "soild"; the nearest is "solid"`},
		{"keep.json", `"tags"`, `"tag"`, `keep.json:12: entities.gate.tag: there is no key "tag"; the nearest is "tags"`},
		{"keep.json", `"north/gun"`, `"north/gum"`, `keep.json:26: entities.north/gum: there is no part of an instance called "north/gum"; the nearest is "north/gun"`},
		{"keep.json", `80`, `80000`, `keep.json:22: entities.north.components.health.Points: 80000 does not fit int16`},
		{"keep.json", `"place": {"Y": 12}`, `"sprite": {}`, `keep.json:23: entities.north.components.sprite: the component is transient`},
		{"keep.json", `"gate": {`, `"none": {`, `keep.json:11: entities.none: "none" is no name for an entity`},
		{"keep.json", `"gate": {`, `"gate": {"id": "room/cellar",`, `keep.json:11: entities.gate.id: the id is taken: "cellar" has it too`},
		{"keep.json", `"north/gun"`, `"gate"`, `keep.json:26: entities.gate: invalid JSON: it is given twice`},
		{"keep.json", `"gate"`, `“gate”`, `keep.json:11: invalid JSON: invalid character '“'`},
		{"keep.json", `    "gate"`, `<<<<<<< HEAD` + "\n" + `"gate"`, `keep.json:11: a merge has left a conflict here`},
		{"keep.json", `props/tower`, `props\\tower`, `keep.json:20: entities.north.prefab: "props\\tower.json" is no path of a prefab`},
		{"keep.json", `props/tower`, `props/towr`, `keep.json:20: entities.north.prefab: open props/towr.json: file does not exist`},
		{"props/tower.json", `"Mount": "tower"`, `"Mount": "gate"`, `props/tower.json:7: entities.gun.components.weapon.Mount: there is no entity "gate"; the nearest is "gun"`},
		{"props/tower.json", `"parent": "tower"`, `"parent": "towr"`, `props/tower.json:5: entities.gun.parent.Parent: there is no entity "towr"; the nearest is "tower"`},
		{"props/tower.json", `"parent": "tower",`, ``, `props/tower.json:10: entities.tower: a prefab has one entity without a "parent", and that is "gun" already`},
		{"props/tower.json", `"parent": "tower",`, `"parent": "tower", "id": "gun",`, `props/tower.json:5: entities.gun.id: a prefab has no ids`},
		{"props/tower.json", `"parent": "tower",`, `"parent": "tower", "prefab": "keep.json",`,
			`props/tower.json:5: entities.gun.prefab: the prefab contains itself: keep.json has props/tower.json has keep.json`},
	} {
		fsys := samples(t)
		put(fsys, c.file, strings.Replace(string(fsys[c.file].Data), c.old, c.new, 1))
		g := newGame()
		_, err := level.Edit(fsys, "keep.json", g)
		assert.ErrorContains(t, err, "level: "+c.want)
		assert.ErrorIs(t, err, level.ErrInvalid)
		if at, ok := errors.AsType[*level.Error](err); assert.True(t, ok) {
			assert.Equal(t, c.file, at.File)
		}
		assert.Zero(t, g.Len())
	}
}

func TestAFileAsEditorsSaveItGivesTheSame(t *testing.T) {
	clean := read(t, "testdata/keep.json")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	hashOf := func(text string) uint64 {
		fsys, g := samples(t), newGame()
		put(fsys, "keep.json", text)
		spawn(t, fsys, "keep.json", g)
		hash, err := snapshot.Hash(g)
		require.NoError(t, err)
		return hash
	}
	for i, text := range []string{
		utf16, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), clean + "// the end",
		strings.NewReplacer("80", "80.0", `"X": 3`, `/* east */ "X": 3e0`, "à", `\u00e0`, `"format": 1,`, "").Replace(clean),
	} {
		assert.Equal(t, hashOf(clean), hashOf(text), "variant %d", i)
	}
}

func TestLimitsAreKeptAndAFileThatWouldUnfoldWithoutEndIsRefusedUnread(t *testing.T) {
	doubling := files("0.json", `"a": {}`)
	chain := files("0.json", `"a": {}`)
	for i := 1; i <= 40; i++ {
		doubling[fmt.Sprint(i, ".json")] = files("x", fmt.Sprintf(`"a": {"prefab": "%d.json"}, "b%d": {"prefab": "%[1]d.json", "parent": "a"}`, i-1, i))["x"]
		chain[fmt.Sprint(i, ".json")] = files("x", fmt.Sprintf(`"a": {"prefab": "%d.json"}`, i-1))["x"]
	}
	assert.Len(t, spawn(t, doubling, "10.json", newGame(), level.Limits{Entities: 1024}).Entities, 1024)
	assert.Len(t, spawn(t, chain, "32.json", newGame()).Entities, 1)
	for want, c := range map[string]struct {
		fsys   fs.FS
		path   string
		limits level.Limits
	}{
		"Limits.Entities, 1048576":   {doubling, "30.json", level.Limits{}},
		"Limits.Entities, 1023":      {doubling, "10.json", level.Limits{Entities: 1023}},
		"each of its instances":      {doubling, "10.json", level.Limits{Bytes: 10_000}},
		"the files take more":        {samples(t), "keep.json", level.Limits{Bytes: 700}},
		"Limits.Memory":              {doubling, "15.json", level.Limits{Memory: 1 << 20}},
		"prefabs nest more than 32 ": {chain, "33.json", level.Limits{}},
	} {
		_, err := level.Load(c.fsys, c.path, newGame(), c.limits)
		assert.ErrorIs(t, err, snapshot.ErrLimit)
		assert.ErrorContains(t, err, want)
	}
	_, err := level.Load(files("deep.json", `"a": `+strings.Repeat("[", 100_000)), "deep.json", newGame())
	assert.ErrorContains(t, err, "levels deep")
}

func TestALaterFormatOrVersionIsRefused(t *testing.T) {
	fsys := files("version.json", `"a": {"components": {"room@1": {}}}`)
	put(fsys, "format.json", `{"format": 2, "novelty": true}`)
	for path := range fsys {
		_, err := level.Load(fsys, path, newGame())
		assert.ErrorIs(t, err, snapshot.ErrNewer)
		assert.NotErrorIs(t, err, level.ErrInvalid)
	}
}

// What loads can be written, and that loads to the same text.
func FuzzLoad(f *testing.F) {
	f.Add(read(f, "testdata/keep.json"), read(f, "testdata/props/tower.json"))
	f.Add(`{"entities": {"a": {"prefab": "props/tower.json", "components": {"hoard": {"Next": {"Tally": {"a/b": 1}}, "Plan": {"all": ["idle"]}}}}}}`,
		`{"entities": {"r": {"components": {"hoard": {"Next": {"Items": [{}], "Grid": [[1, 2], [3, 4]]}}}}, "b": {"parent": "r", "extraTags": ["x"]}}}`)
	f.Fuzz(func(t *testing.T, text, prefab string) {
		fsys, g := files(), hoardGame()
		put(fsys, "keep.json", text)
		put(fsys, "props/tower.json", prefab)
		if _, err := level.Edit(fsys, "keep.json", g, level.Limits{Memory: 32 << 20}); err != nil {
			require.Zero(t, g.Len())
			return
		}
		first, again := written(t, g), hoardGame()
		put(fsys, "keep.json", first)
		edit(t, fsys, "keep.json", again)
		require.Equal(t, first, written(t, again))
	})
}
