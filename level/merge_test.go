package level_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/level"
)

type saver func(path string, g *group.Group, selections ...level.Selection) error

// merged has two branches change a level of twenty doors, and loads what git makes of them.
func merged(t *testing.T, save saver, change func(branch int, g *group.Group, in level.Instance)) (*group.Group, level.Instance) {
	if _, err := exec.LookPath("git"); err != nil && os.Getenv("CI") == "" {
		t.Skip("git is not installed")
	}
	folder := t.TempDir()
	git := func(args ...string) {
		command := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		command.Dir, command.Env = folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	commit := func(g *group.Group) {
		require.NoError(t, save(filepath.Join(folder, "level"), g))
		git("add", "-A")
		git("commit", "-m", "Change the level")
	}
	g := newGame()
	g.Spawn(level.Name("hall"), Room{"Hall"})
	for i := range 20 {
		g.Spawn(level.Name(fmt.Sprintf("door-%02d", i)), Door{}, Health{}, Place{X: float64(i)})
	}
	git("init", "-b", "base")
	commit(g)
	for branch := range 2 {
		git("checkout", "-b", fmt.Sprint("branch", branch), "base")
		g := newGame()
		change(branch, g, edit(t, os.DirFS(folder), "level", g))
		commit(g)
	}
	git("merge", "--no-edit", "branch0")
	g = newGame()
	return g, spawn(t, os.DirFS(folder), "level", g)
}

func TestTwoBranchesThatEachAddARoomMergeAndEachDoorLeadsToItsOwn(t *testing.T) {
	for name, c := range map[string]struct {
		save  saver
		rooms [2]level.Name
	}{
		"in a file":                    {level.SaveFile, [2]level.Name{"cellar", "tower"}},
		"as neighbours in a folder":    {level.SaveFolder, [2]level.Name{"room-a", "room-b"}},
		"without any name in a folder": {level.SaveFolder, [2]level.Name{}},
	} {
		t.Run(name, func(t *testing.T) {
			doors := [2]string{"door-03", "door-04"}
			g, in := merged(t, c.save, func(branch int, g *group.Group, in level.Instance) {
				room := g.Spawn(Room{doors[branch]})
				require.Equal(t, "21v1", room.String(), "both branches have the same handle")
				if c.rooms[branch] != "" {
					group.Set(g, room, c.rooms[branch])
				}
				group.Set(g, in.Named(doors[branch]), Door{To: room})
			})
			assert.Len(t, in.Entities, 23)
			for _, door := range doors {
				assert.Equal(t, Room{door}, get[Room](t, g, get[Door](t, g, in.Named(door)).To))
			}
		})
	}
}

func TestTwoBranchesThatChangeOneEntityInDifferentPlacesMerge(t *testing.T) {
	g, in := merged(t, level.SaveFile, func(branch int, g *group.Group, in level.Instance) {
		if branch == 0 {
			group.Set(g, in.Named("door-05"), Door{To: in.Named("hall")})
		} else {
			group.Set(g, in.Named("door-05"), Place{Y: 1})
		}
	})
	assert.Equal(t, Door{To: in.Named("hall")}, get[Door](t, g, in.Named("door-05")))
	assert.Equal(t, Place{Y: 1}, get[Place](t, g, in.Named("door-05")))
}
