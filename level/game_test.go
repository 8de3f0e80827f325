package level_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/level"
	"github.com/orrery/orrery/member"
)

type (
	Place  struct{ X, Y float64 }
	Room   struct{ Title string }
	Door   struct{ To, Owner entity.ID }
	Health struct{ Armour, Points, Max int16 }
	Weapon struct {
		Damage int
		Mount  entity.ID
	}
	Sprite struct{ Frame int }
	Solid  struct{}
)

func newGame() *group.Group {
	g := group.New()
	g.AddWorld("space", member.NewRegistry(member.Define[Place]("place"), member.Define[Sprite]("sprite", member.Transient())))
	g.Register(member.Define[Room]("room"), member.Define[Door]("door"), member.Define[Weapon]("weapon"),
		member.Define[Health]("health", member.Default("Max", 100)), member.DefineTag[Solid]("solid"), identity.Define())
	return g
}

// files takes a path and the members of its "entities" in turn.
func files(pairs ...string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for i := 0; i < len(pairs); i += 2 {
		put(fsys, pairs[i], `{"entities": {`+pairs[i+1]+`}}`)
	}
	return fsys
}

func put(fsys fstest.MapFS, path, text string) { fsys[path] = &fstest.MapFile{Data: []byte(text)} }

func read(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func samples(t testing.TB) fstest.MapFS {
	fsys := fstest.MapFS{}
	for _, path := range []string{"keep.json", "props/tower.json"} {
		put(fsys, path, read(t, "testdata/"+path))
	}
	return fsys
}

func spawn(t testing.TB, fsys fs.FS, path string, g *group.Group, opts ...level.Option) level.Instance {
	loaded, err := level.Load(fsys, path, g, opts...)
	require.NoError(t, err)
	instance, err := loaded.Import(g)
	require.NoError(t, err)
	return instance
}

func edit(t testing.TB, fsys fs.FS, path string, g *group.Group) level.Instance {
	instance, err := level.Edit(fsys, path, g)
	require.NoError(t, err)
	return instance
}

func written(t testing.TB, g *group.Group, selections ...level.Selection) string {
	var text strings.Builder
	require.NoError(t, level.Write(&text, g, selections...))
	return text.String()
}

func get[T any](t testing.TB, g *group.Group, e entity.ID) T {
	t.Helper()
	value, ok := group.Get[T](g, e)
	require.True(t, ok, "%v has no %T", e, value)
	return value
}

// without returns the lines of a that b lacks, trimmed.
func without(a, b string) (lines []string) {
	have := map[string]int{}
	for line := range strings.Lines(b) {
		have[line]++
	}
	for line := range strings.Lines(a) {
		have[line]--
		if have[line] < 0 {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}
