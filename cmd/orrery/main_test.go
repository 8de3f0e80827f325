package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

const goldenPath = "../../snapshot/testdata/format1.orrery"

type outcome struct {
	code           int
	stdout, stderr string
}

func orrery(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	t := tool{stdin: strings.NewReader(stdin), stdout: &stdout, stderr: &stderr}
	return outcome{t.run(args), stdout.String(), stderr.String()}
}

func succeed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	got := orrery(stdin, args...)
	require.Equal(t, exitOK, got.code, got.stderr)
	return got.stdout
}

func contentOf(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func edit(t *testing.T, text string, oldAndNew ...string) string {
	t.Helper()
	for i := 0; i < len(oldAndNew); i += 2 {
		require.Contains(t, text, oldAndNew[i])
	}
	return strings.NewReplacer(oldAndNew...).Replace(text)
}

func TestDumpThenPackGivesTheSameBytes(t *testing.T) {
	dumped := succeed(t, "", "dump", goldenPath)
	require.True(t, json.Valid([]byte(dumped)))
	assert.Contains(t, dumped, `"X":"NaN:7ff8000000000abc"`)
	assert.Contains(t, dumped, `"Rolls":"18446744073709551615"`)
	assert.Equal(t, contentOf(t, goldenPath), succeed(t, dumped, "pack", "-"))

	compressed := succeed(t, "", "dump", "../../snapshot/testdata/format1-compressed.orrery")
	assert.Equal(t, compressed, succeed(t, succeed(t, compressed, "pack", "-"), "dump", "-"))
}

func TestAWrittenLevelLoads(t *testing.T) {
	type position struct{ X, Y float32 }
	type health struct{ Current, Max uint16 }
	type name string
	path, g := filepath.Join(t.TempDir(), "level.orrery"), group.New()
	g.Register(member.Define[position]("position"), member.Define[health]("health"), member.Define[name]("name"))
	succeed(t, "", "pack", "testdata/level.json", "-o", path)
	require.NoError(t, snapshot.LoadFile(path, g))
	require.Equal(t, 1, tags.Named(g, "boss").Len())
	for boss := range tags.Named(g, "boss").All() {
		life, _ := group.Get[health](g, boss)
		at, _ := group.Get[position](g, g.Children(boss)[0])
		assert.Equal(t, health{80, 100}, life)
		assert.Equal(t, position{X: 4}, at)
	}
	assert.Equal(t, "2v1", g.Spawn().String())
}

func TestPackTakesJSONAsEditorsSaveIt(t *testing.T) {
	level := contentOf(t, "testdata/level.json")
	var generic any
	require.NoError(t, json.Unmarshal([]byte(level), &generic))
	reordered, err := json.Marshal(generic)
	require.NoError(t, err)
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+level)))
	require.NoError(t, err)
	for name, variant := range map[string]string{
		"byte-order mark": "\ufeff" + level,
		"CRLF":            strings.ReplaceAll(level, "\n", "\r\n"),
		"UTF-16":          string(wide),
		"key order":       string(reordered),
		"spelling":        edit(t, level, "80", "80.0", "100", "1e2", "ü", `\u00fc`),
	} {
		assert.Equal(t, succeed(t, level, "pack", "-"), succeed(t, variant, "pack", "-"), name)
	}
}

func TestPackReportsMistakesByLineAndPath(t *testing.T) {
	level := strings.ReplaceAll(contentOf(t, "testdata/level.json"), "\n", "\r\n")
	for want, change := range map[string][]string{
		"line 12: entities[0].components.health.Max: 70000 does not fit uint16": {"100", "70000"},
		"line 12: entities[0].components.health.Max: 1.5 does not fit":          {"100", "1.5"},
		"line 12: entities[0].components.health.max: no such field":             {`"Max": 1`, `"max": 1`},
		"line 12: entities[0].components.health.Current: invalid JSON":          {`"Max": 1`, `"Current": 1`},
		"line 10: entities[0].components.nome: ":                                {`"name": "G`, `"nome": "G`},
		"line 9: entities[0].tag: ":                                             {`"tags"`, `"tag"`},
		"line 9: entities[0].id: over a limit":                                  {`"id": "0v1"`, `"id": "60000000v1"`},
		"line 16: entities[1].components.orrery.child_of.Parent: L0v1":          {`"Parent": "0v1"`, `"Parent": "L0v1"`},
		"also that of the entity at line 9":                                     {`{"components": {`, `{"id": "0v2", "components": {`},
		"line 5: components.name.shape: ":                                       {`"string"`, `"str"`},
		"line 11: invalid JSON":                                                 {`Hexe",`, `Hexe"`},
		"line 10: invalid JSON: the byte 0xfc is not UTF-8":                     {"ü", "\xfc"},
		"line 10: invalid JSON: a string has half":                              {"ü", `\ud83d`},
		"format: written by a newer program":                                    {`"entities"`, `"format": 3, "entities"`},
		"too large to fill with zeros":                                          {`["Max", "uint16"]`, `["Max", "uint16"], ["Pad", ["array", 2000000000, "uint64"]]`},
	} {
		got := orrery(edit(t, level, change...), "pack", "-")
		assert.Equal(t, exitFailed, got.code)
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, want)
	}
}

func TestDiffGoesByEntityComponentAndField(t *testing.T) {
	dumped := succeed(t, "", "dump", goldenPath)
	assert.Empty(t, succeed(t, contentOf(t, goldenPath), "diff", goldenPath, "-"))
	edited := edit(t, dumped, `"tick": 2`, `"tick": 3`, `"X":1.5,"Y":-0.0`, `"X":1.5,"Y":0`, `"Items":[]`, `"Items":["rope"]`,
		`"tags": ["haunted"]`, `"tags": []`, `"frozen": {}`, `"title": "thawed"`, `"id": "6v1"`, `"id": "1v2"`, `"Rolls":1}`, `"Rolls":2}`)
	assert.Equal(t, outcome{code: exitFailed, stdout: `~ tick: 2 -> 3
- 0v2 tag haunted
+ 1v2
+ 2v1 pack.Items[0]: "rope"
~ 2v1 place.Y: -0.0 -> 0
- 5v1 frozen: {}
+ 5v1 title: "thawed"
- 6v1
~ resource luck in story.Rolls: 1 -> 2
`}, orrery(succeed(t, edited, "pack", "-"), "diff", goldenPath, "-"))

	reordered := succeed(t, edit(t, dumped, `"2v1","3v1"`, `"3v1","2v1"`), "pack", "-")
	assert.Contains(t, orrery(reordered, "diff", goldenPath, "-").stdout, "~ order")
}

func TestInfoAndVerifyDescribeAFile(t *testing.T) {
	info := succeed(t, "", "info", goldenPath)
	assert.Regexp(t, `entities +6\n`, info)
	assert.Regexp(t, `place +0 +4 +73 +\{X float64; Y float64\}`, info)
	assert.Contains(t, info, `"Name":"golden"`)
	assert.Equal(t, "ok: 6 entities at tick 2\n", succeed(t, "", "verify", goldenPath))
}

func TestExitCodes(t *testing.T) {
	damaged := string(bytes.Replace([]byte(contentOf(t, goldenPath)), []byte("haunted"), []byte("haunter"), 1))
	for args, want := range map[string]int{
		"-h": exitOK, "pack -h": exitOK, "help diff": exitOK,
		"": exitTrouble, "explode": exitTrouble, "dump": exitTrouble, "dump a b": exitTrouble, "dump -x a": exitTrouble,
		"diff - -": exitTrouble, "diff - " + goldenPath: exitTrouble,
		"verify -": exitFailed, "dump -": exitFailed, "info -- -missing": exitFailed, "info -max-entities 5 " + goldenPath: exitFailed,
	} {
		got := orrery(damaged, strings.Fields(args)...)
		assert.Equal(t, want, got.code, args)
		assert.Equal(t, want == exitOK, got.stdout != "", args)
		assert.Equal(t, want == exitOK, got.stderr == "", args)
	}
}

// Whatever pack accepts must verify, and come back the same from its own dump.
func FuzzPack(f *testing.F) {
	f.Add(contentOf(f, "testdata/level.json"))
	f.Add(orrery("", "dump", goldenPath).stdout)
	f.Add(`{"partial": true, "cursor": "AQ==", "components": {"a": {"shape": ["map", ["array", 2, "bool"], ["pointer", ["enclosing", 2]]]}},
		"entities": [{"id": "900v300", "components": {"a": [[[true, false], [[]]]]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		packed := orrery(text, "pack", "-")
		if packed.code != exitOK {
			require.Contains(t, packed.stderr, "line ")
			return
		}
		require.Equal(t, packed.stdout, succeed(t, succeed(t, packed.stdout, "dump", "-"), "pack", "-"))
	})
}
