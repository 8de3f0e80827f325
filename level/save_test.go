package level_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

func TestTheGoldenFilesAreWrittenAsTheyAre(t *testing.T) {
	for _, name := range []string{"keep.json", "props/tower.json"} {
		g, golden, path := newGame(), read(t, "testdata/"+name), filepath.Join(t.TempDir(), "saved.json")
		g.SpawnLocal(Room{})
		edit(t, samples(t), name, g)
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(golden, "  ", "\t")), 0o600))
		require.NoError(t, level.SaveFile(path, g))
		assert.Equal(t, golden, read(t, path))
		assert.Equal(t, delta.Schema(newGame()), delta.Schema(g))
	}
}

func TestDeletingOneOfTwentyEntitiesLeavesTheOtherLines(t *testing.T) {
	g := newGame()
	root := g.Spawn(Room{"hall"})
	for i := range 19 {
		g.Spawn(group.ChildOf{Parent: root}, Place{X: float64(i + 1)}, Door{To: root})
	}
	fsys, before := files(), written(t, g, level.Tree(root))
	assert.Equal(t, before, written(t, g), "the names that were made up stay")
	put(fsys, "hall.json", before)

	g = newGame()
	in := edit(t, fsys, "hall.json", g)
	doomed := g.Children(in.Roots()[0])[7]
	name, x := get[level.Name](t, g, doomed), get[Place](t, g, doomed).X
	g.Despawn(doomed)
	after := written(t, g)
	assert.Empty(t, without(after, before))
	assert.Len(t, without(before, after), 7)
	assert.Subset(t, without(before, after), []string{fmt.Sprintf(`%q: {`, name), fmt.Sprintf(`"place": {"X": %v},`, x)})
}

func TestOnlyWhatDiffersFromThePrefabAsItWasIsAnOverride(t *testing.T) {
	fsys, g := samples(t), newGame()
	in := edit(t, fsys, "keep.json", g)
	before := written(t, g)
	put(fsys, "props/tower.json", strings.Replace(read(t, "testdata/props/tower.json"), `"Armour": 2`, `"Armour": 6`, 1))
	group.Mut[Health](g, in.Named("north")).Max = 0
	group.Set(g, in.Named("north"), Sprite{1})
	tags.Named(g, "seen").Add(in.Named("north"))
	after := written(t, g)
	assert.Equal(t, []string{`"extraTags": ["seen"],`, `"health": {"Points": 80, "Max": 0},`}, without(after, before))

	put(fsys, "keep.json", after)
	g = newGame()
	north := spawn(t, fsys, "keep.json", g).Named("north")
	assert.Equal(t, Health{6, 80, 0}, get[Health](t, g, north))
	assert.True(t, tags.Named(g, "seen").Has(north))
}

func TestPlacedClonedAndRenamedInstancesStayInstances(t *testing.T) {
	fsys, g := samples(t), newGame()
	in := edit(t, fsys, "keep.json", g)
	placed, err := level.Place(fsys, "props/tower.json", g)
	require.NoError(t, err)
	twin, err := snapshot.Clone(g, in.Named("north"))
	require.NoError(t, err)
	spare, err := snapshot.Clone(g, in.Named("north/gun"))
	require.NoError(t, err)
	group.Set(g, in.Named("north"), level.Name("east"))
	text := written(t, g)
	assert.Equal(t, text, written(t, g))
	assert.Equal(t, 3, strings.Count(text, `"prefab"`))
	assert.NotContains(t, text, "north")

	put(fsys, "keep.json", text)
	game := newGame()
	loaded := spawn(t, fsys, "keep.json", game)
	assert.Len(t, loaded.Entities, 9)
	named := func(e entity.ID, part string) entity.ID { return loaded.Named(string(get[level.Name](t, g, e)) + part) }
	assert.Equal(t, Weapon{7, named(placed, "")}, get[Weapon](t, game, named(placed, "/gun")))
	assert.Equal(t, Weapon{9, named(twin, "")}, get[Weapon](t, game, named(twin, "/gun")))
	assert.ElementsMatch(t, []entity.ID{loaded.Named("east/gun"), named(spare, "")}, game.Children(loaded.Named("east")))
}

func TestAnEditSurvivesAnUndoAndASnapshot(t *testing.T) {
	g := newGame()
	in := edit(t, samples(t), "keep.json", g)
	want := written(t, g)
	require.Error(t, snapshot.Transact(g, func() error {
		g.DespawnRecursive(in.Named("north"))
		return errors.New("undo")
	}))
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	next := newGame()
	next.Register(level.Types()...)
	require.NoError(t, snapshot.Load(&file, next))
	assert.Equal(t, want, written(t, next))
	assert.Contains(t, want, `"Owner": "#faction/watch"`, "though the editor has no such entity")
}

func TestWhatAFileCannotHoldIsAnErrorAndNothingIsWritten(t *testing.T) {
	type undeclared struct{}
	for want, c := range map[string]struct {
		kind error
		make func(g *group.Group) []level.Selection
	}{
		`are both called "a"`: {level.ErrName, func(g *group.Group) []level.Selection {
			g.Spawn(level.Name("a"))
			g.Spawn(level.Name("a"))
			return nil
		}},
		`"a/b" is no name`: {level.ErrName, func(g *group.Group) []level.Selection { g.Spawn(level.Name("a/b")); return nil }},
		`component "door": an entity cannot be named: it refers to`: {level.ErrName, func(g *group.Group) []level.Selection {
			return []level.Selection{level.Only(g.Spawn(Door{To: g.Spawn()}))}
		}},
		`both have "x"`: {identity.ErrTaken, func(g *group.Group) []level.Selection {
			g.Spawn(identity.ID("x"))
			g.Spawn(identity.ID("x"))
			return nil
		}},
		"undeclared component": {snapshot.ErrUndeclared, func(g *group.Group) []level.Selection { g.Spawn(undeclared{}); return nil }},
		"a local entity":       {snapshot.ErrLocalHandle, func(g *group.Group) []level.Selection { return []level.Selection{level.Only(g.SpawnLocal())} }},
		"not alive":            {snapshot.ErrDead, func(*group.Group) []level.Selection { return []level.Selection{level.Tree(entity.ID{})} }},
	} {
		g := newGame()
		bystander := g.Spawn()
		var text bytes.Buffer
		err := level.Write(&text, g, c.make(g)...)
		assert.ErrorIs(t, err, c.kind)
		assert.ErrorContains(t, err, want)
		assert.Zero(t, text.Len())
		assert.False(t, group.Has[level.Name](g, bystander))
	}
}

func TestSavingKeepsEveryCommentOfWhatIsStillThere(t *testing.T) {
	folder, g := t.TempDir(), newGame()
	path := filepath.Join(folder, "l.json")
	require.NoError(t, os.WriteFile(path, []byte(`/* head
  of two lines */ {"entities": {
  "b": {"components": { // beside components
    "place": {"X": 0, /* at its default */
              "Y": 2}, // beside place
    // above health
    "health": {}}}, // beside b
  // above the doomed
  "c": {},
  "a": {"tags": ["solid" /* in a list */], "id": "http://not/a/comment"},
}} // foot`), 0o600))
	in := edit(t, os.DirFS(folder), "l.json", g)
	g.Despawn(in.Named("c"))
	group.Remove[Health](g, in.Named("b"))
	const want = `/* head
  of two lines */
// foot
{
  "format": 1,
  "entities": {
    "a": {
      "id": "http://not/a/comment",
      /* in a list */
      "tags": ["solid"],
    },
    // beside b
    "b": {
      // beside components
      // above health
      "components": {
        // beside place
        /* at its default */
        "place": {"Y": 2},
      },
    },
  },
}
`
	for range 2 {
		require.NoError(t, level.SaveFile(path, g))
		assert.Equal(t, want, read(t, path))
	}
}

func TestAFolderHasAFileForEachEntityWhateverItsName(t *testing.T) {
	folder, g := t.TempDir(), newGame()
	require.NoError(t, os.CopyFS(folder, samples(t)))
	in := edit(t, samples(t), "keep.json", g)
	for _, name := range []level.Name{"Gate", "aux", "..", "門", `a\b:c`, level.Name(strings.Repeat("x", 200))} {
		g.Spawn(name, Door{To: in.Named("gate")})
	}
	path := filepath.Join(folder, "keep")
	require.NoError(t, level.SaveFolder(path, g))
	for _, other := range []string{"notes.json", "._gate.entity.json"} {
		require.NoError(t, os.WriteFile(filepath.Join(path, other), []byte("not a level"), 0o600))
	}
	g.Despawn(in.Named("cellar"))
	require.NoError(t, level.SaveFolder(path, g))
	present, err := os.ReadDir(path)
	require.NoError(t, err)
	assert.Len(t, present, 8+2)

	again := newGame()
	edit(t, os.DirFS(folder), "keep", again)
	assert.Equal(t, written(t, g), written(t, again))

	require.NoError(t, os.WriteFile(filepath.Join(path, "copy.entity.json"), []byte(written(t, g)), 0o600))
	_, err = level.Load(os.DirFS(folder), "keep", g)
	assert.ErrorContains(t, err, "the name is also that of the entity at keep/")
}

// BenchmarkLevel shows that time and memory grow as the level does.
func BenchmarkLevel(b *testing.B) {
	for _, n := range []int{2_000, 20_000} {
		var text strings.Builder
		for i := range n / 2 {
			fmt.Fprintf(&text, `"t%d": {"prefab": "props/tower.json", "components": {"place": {"X": %[1]d}, "door": {"To": "t0/gun"}}},`+"\n", i)
		}
		fsys, g := samples(b), newGame()
		fsys["big.json"] = files("x", text.String())["x"]
		edit(b, fsys, "big.json", g)
		b.Run(fmt.Sprint("load/", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				spawn(b, fsys, "big.json", newGame())
			}
		})
		b.Run(fmt.Sprint("write/", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				written(b, g)
			}
		})
	}
}
