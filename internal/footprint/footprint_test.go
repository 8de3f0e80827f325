package footprint

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func runGo(t *testing.T, args ...string) string {
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Env = append(os.Environ(), "GOOS=linux", "GOARCH=amd64", "GOFLAGS=") // whose size is promised
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return string(out)
}

func TestAProgramOfGroupAndJoinIsSmall(t *testing.T) {
	program := filepath.Join(t.TempDir(), "small")
	runGo(t, "build", "-o", program, "./testdata/small")
	info, err := os.Stat(program)
	require.NoError(t, err)
	t.Logf("%d bytes", info.Size())
	assert.LessOrEqual(t, info.Size(), int64(4_500_000))

	symbols := runGo(t, "tool", "nm", program)
	require.Regexp(t, ` T github.com/orrery/orrery/group\.New\n`, symbols)
	for _, unwanted := range []string{
		"fxamacker/cbor/v2.", " encoding/json.", " regexp.", " regexp/syntax.", "/internal/jsontree.", "/internal/valuejson.",
		"/group.(*Group).DespawnRecursive", // unused, so only there if reflection keeps every method
	} {
		assert.False(t, strings.Contains(symbols, unwanted), "it links %s", unwanted)
	}
}
