package join_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestRowLoopsInline compiles loops as a user would write them and reads the
// assembly. A loop that stops being inlined still works, at a third of the speed.
func TestRowLoopsInline(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the go command is needed to compile the loops")
	}
	build := exec.CommandContext(t.Context(), "go", "build", "-gcflags=-S", "./testdata/loops")
	build.Env = append(build.Environ(), "GOARCH=amd64") // others call the runtime for arithmetic
	listing, err := build.CombinedOutput()
	require.NoError(t, err, "%s", listing)

	perSpan := []string{"join.(*run).start", "join.(*run).next"}
	for loop, allowed := range map[string][]string{
		"Zero": perSpan, "One": perSpan, "Two": perSpan, "Four": perSpan, "Chunks": perSpan,
		"Steer":  append([]string{"join.(*run).leave"}, perSpan...),
		"Eight":  append([]string{"join.wideRow.addresses"}, perSpan...),
		"Lookup": nil,
	} {
		assert.ElementsMatch(t, allowed, callsIn(t, string(listing), loop), "calls in %s", loop)
	}
	assert.NotEmpty(t, callsIn(t, string(listing), "Opaque"), "a loop that cannot be inlined must show as one")
}

var (
	call = regexp.MustCompile(`\tCALL\t(.*)`)
	// These are on paths that a working loop never takes.
	coldCall = regexp.MustCompile(`^runtime\.(morestack|panic|gopanic|gcWriteBarrier)`)
)

// callsIn returns what a function of package loops calls, each once.
func callsIn(t *testing.T, listing, function string) (callees []string) {
	_, body, found := strings.Cut(listing, "/loops."+function+" STEXT")
	require.True(t, found, "the listing has no function %s", function)
	body, _, _ = strings.Cut(body, " STEXT")
	seen := map[string]bool{}
	for _, match := range call.FindAllStringSubmatch(body, -1) {
		callee := strings.TrimSuffix(strings.TrimPrefix(match[1], "github.com/orrery/orrery/"), "(SB)")
		if !seen[callee] && !coldCall.MatchString(callee) {
			seen[callee], callees = true, append(callees, callee)
		}
	}
	return callees
}
