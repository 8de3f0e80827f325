package diff_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/snapshot/diff"
)

type Notes map[string][]string

func saveOf(t *testing.T, notes Notes) *diff.Save {
	g := group.New()
	g.Register(member.Define[Notes]("notes"))
	g.Spawn(notes)
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g))
	save, err := diff.Read(&file, snapshot.Limits{})
	require.NoError(t, err)
	return save
}

func TestTextThatLooksLikeJSONStaysText(t *testing.T) {
	const odd = `a\":[{,`
	a := saveOf(t, Notes{odd: {odd, "same"}, "gone": nil, "line\n": {}})
	b := saveOf(t, Notes{odd: {"]", "same", "new"}, "line\n": nil})
	var lines []string
	for d := range diff.Between(a, b) {
		lines = append(lines, d.String())
	}
	assert.Equal(t, []string{
		`~ 0v1 notes.a\":[{,[0]: "a\\\":[{," -> "]"`,
		`+ 0v1 notes.a\":[{,[2]: "new"`,
		`- 0v1 notes.gone: null`,
		`"~ 0v1 notes.line\n: [] -> null"`,
	}, lines)
	assert.Empty(t, slices.Collect(diff.Between(a, a)))
}

func TestALoopMayStopAtTheFirstDifference(t *testing.T) {
	var first diff.Difference
	for first = range diff.Between(saveOf(t, Notes{"a": {"x"}, "b": {"x"}}), saveOf(t, Notes{"a": {"y"}})) {
		break
	}
	assert.Equal(t, "0v1", first.Entity.String())
	assert.Equal(t, diff.Difference{Kind: diff.Changed, Entity: first.Entity, Path: "notes.a[0]", A: `"x"`, B: `"y"`}, first)
}

func TestWhatIsNoSaveIsRefused(t *testing.T) {
	_, err := diff.Read(strings.NewReader("{}"), snapshot.Limits{})
	assert.ErrorIs(t, err, snapshot.ErrCorrupt)
}
