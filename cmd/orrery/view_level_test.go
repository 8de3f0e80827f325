package main

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/savefile"
)

// copyOfLevels returns a folder with keep.json, its prefab, and hoard.json.
func copyOfLevels(t *testing.T) string {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../../level/testdata")))
	return folder
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

// lines has one for each entity, with its handle, tags and values.
func (v viewer) lines() (lines []string) {
	var page struct {
		Entities []struct {
			ID         string
			Tags       []string
			Components []struct {
				Name  string
				Value json.RawMessage
			}
		}
	}
	require.NoError(v.t, json.Unmarshal([]byte(v.get("entities")), &page))
	for _, e := range page.Entities {
		line := strings.Join(append([]string{e.ID}, e.Tags...), " #")
		for _, c := range e.Components {
			line += " " + c.Name + "=" + strings.ReplaceAll(string(c.Value), `"`, "")
		}
		lines = append(lines, line)
	}
	return lines
}

var theKeep = []string{
	"0v1 (id)=room/cellar (name)=cellar room={Title:Caves à vin}",
	"1v1 #solid (name)=gate (references)={door.To:0v1} door={To:cellar,Owner:#faction/watch} place={X:3,Y:-0.5}",
	"2v1 #solid (name)=north (prefab)=props/tower.json health={Armour:2,Points:80} place={Y:12}",
	"3v1 (name)=north/gun (references)={weapon.Mount:2v1} orrery.child_of={Parent:2v1} weapon={Damage:9,Mount:tower}",
}

func TestViewUnfoldsALevelWithoutItsTypes(t *testing.T) {
	folder := copyOfLevels(t)
	view := viewOf(t, filepath.Join(folder, "keep.json"), "", savefile.Limits{})
	assert.Equal(t, theKeep, view.lines())
	assert.Contains(t, view.get("entity?id=2v1"), `"children":["3v1"]`)
	assert.Contains(t, view.get("entities?with=weapon"), `"total":1`)
	for term, want := range map[string]string{"health.Points>60": "2v1", "(name)~gun": "3v1", "door.To=cellar": "1v1"} {
		assert.Contains(t, view.get("entities?where=%s", url.QueryEscape(term)), `"total":1,"offset":0,"entities":[{"id":"`+want, term)
	}
	assert.Contains(t, view.get("overview"), `{"name":"door","world":"world 1","type":"JSON"`)
	assert.Contains(t, view.get("overview"), `"relations":["orrery.child_of"]`)
	assert.Equal(t, http.StatusConflict, view.call("snapshot").Code)

	hoard := viewOf(t, filepath.Join(folder, "hoard.json"), "", savefile.Limits{}).get("entity?id=2v1")
	assert.Contains(t, hoard, `"Huge":"18446744073709551615"`)
	assert.Contains(t, hoard, `"hoard.Marks.1.0.To":"1v1"`)

	windows := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(contentOf(t, filepath.Join(folder, "keep.json")), "\n", "\r\n"))) {
		windows = append(windows, byte(unit), byte(unit>>8))
	}
	writeFile(t, filepath.Join(folder, "keep.txt"), string(windows))
	assert.Equal(t, theKeep, viewOf(t, filepath.Join(folder, "keep.txt"), "", savefile.Limits{}).lines())
}

func TestViewFollowsAFolderOfEntitiesAndItsPrefabs(t *testing.T) {
	root := copyOfLevels(t)
	folder := filepath.Join(root, "levels", "wall")
	writeFile(t, filepath.Join(folder, "west.entity.json"), `{"entities": {
		"west": {"prefab": "props/tower.json", "without": ["health"], "withoutTags": ["solid"], "extraTags": ["ruin"]},
		"west/gun": {"parent": null}}}`)
	assert.Contains(t, orrery("", "view", folder).stderr, "-root names another folder")
	assert.Contains(t, orrery("", "view", folder, "-root", t.TempDir()).stderr, "not inside -root")
	assert.Contains(t, orrery("", "view", root).stderr, "holds no journal, and no file that ends in .entity.json")

	view := viewOf(t, folder, root, savefile.Limits{})
	writeFile(t, filepath.Join(folder, "east.entity.json"), `{"entities": {"east": {"parent": "west"}}}`)
	prefab := filepath.Join(root, "props", "tower.json")
	writeFile(t, prefab, edit(t, contentOf(t, prefab), `"Damage": 7`, `"Damage": 8`))
	want := []string{ // each keeps its handle
		"0v1 #ruin (name)=west (prefab)=props/tower.json",
		"1v1 (name)=west/gun (references)={weapon.Mount:0v1} weapon={Damage:8,Mount:tower}",
		"2v1 (name)=east orrery.child_of={Parent:0v1}",
	}
	assert.Equal(t, want, view.lines())

	writeFile(t, filepath.Join(folder, "east.entity.json"), "{\"entities\":\n{\"east\": {\"parent\": \"vest\"}}}")
	assert.Contains(t, view.file().Problem, `east.entity.json:2: entities.east.parent: there is no entity "vest"`)
	assert.Equal(t, want, view.lines())
	require.NoError(t, os.Remove(filepath.Join(folder, "east.entity.json")))
	assert.Equal(t, want[:2], view.lines())
	assert.Empty(t, view.file().Problem)
}

func TestViewOpensWhatPackTakes(t *testing.T) {
	packed := filepath.Join(t.TempDir(), "level.orrery")
	succeed(t, "", "pack", "testdata/level.json", "-o", packed)
	want := viewOf(t, packed, "", savefile.Limits{}).lines()
	require.NotEmpty(t, want)
	assert.Equal(t, want, viewOf(t, "testdata/level.json", "", savefile.Limits{}).lines())
}
