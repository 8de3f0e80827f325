package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPackTakesCommentsAndTrailingCommas(t *testing.T) {
	level := contentOf(t, "testdata/level.json")
	typed := "// The witch's hut [draft]\n" + edit(t, level, `"Max": 100}`, `"Max": 100, /* "tough" */},`, `["boss"]`, `["boss",]`) + "// the end"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		assert.Equal(t, outcome{stdout: succeed(t, level, "pack", "-")}, orrery(strings.ReplaceAll(typed, "\n", ending), "pack", "-"))
	}
}

func TestPackNamesWhatIsWrongWithTheText(t *testing.T) {
	level := contentOf(t, "testdata/level.json")
	for want, text := range map[string]string{
		`line 9: invalid JSON: invalid character '“' at start of value; write the straight quote "`: edit(t, level, `"boss"`, "“boss”"),
		`line 11: invalid JSON: invalid character '\u00a0'`:                                         edit(t, level, `"X": 1.5`, "\"X\":\u00a01.5"),
		"line 1: invalid JSON: the byte 0x0 is not UTF-8":                                           "{\x00}\x00",
		"line 2: invalid JSON: parsing value: unexpected EOF":                                       "{\n\"entities\":",
		"line 1: invalid JSON: it nests more than 20100 levels":                                     strings.Repeat(`["]", /* ] */`, 200_000),
	} {
		got := orrery(text, "pack", "-")
		assert.Equal(t, exitFailed, got.code)
		assert.Contains(t, got.stderr, want)
	}
}

func TestPackWarnsOfAHandleThatNamesNothing(t *testing.T) {
	got := orrery(edit(t, contentOf(t, "testdata/level.json"), `"Parent": "0v1"`, `"Parent": "7v1"`), "pack", "-")
	require.Equal(t, exitOK, got.code)
	assert.NotEmpty(t, got.stdout)
	assert.Equal(t, "orrery: warning: standard input: line 16: entities[1].components.orrery.child_of.Parent: 7v1 is no entity of this file\n", got.stderr)

	const aims = `{"components": {"aim": {"shape": ["slice", "entity"]}}, "entities": [{"id": "0v3", "components": {"aim": [%s]}}]}`
	assert.Empty(t, orrery(fmt.Sprintf(aims, `"0v3", "0v2", "none"`), "pack", "-").stderr, "a game may keep the handles of the dead")
	warnings := orrery(fmt.Sprintf(aims, strings.Repeat(`"0v4",`, 100)), "pack", "-").stderr
	assert.Equal(t, 21, strings.Count(warnings, "\n"))
	assert.Contains(t, warnings, "79 more")
}
