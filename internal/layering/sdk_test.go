package layering

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTheToolImportsTheSDKForAgents(t *testing.T) {
	var importers []string
	for dir, imported := range importsIn(t, os.DirFS("../..")) {
		if slices.ContainsFunc(imported, func(path string) bool { return strings.HasPrefix(path, "github.com/modelcontextprotocol/") }) {
			importers = append(importers, dir)
		}
	}
	assert.Equal(t, []string{"cmd/orrery"}, importers)
}
