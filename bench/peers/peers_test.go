package main

import (
	"encoding/xml"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/bench/peers/internal/ark"
	"github.com/orrery/orrery/bench/peers/internal/donburi"
)

func everyRow() []*row { return rows(regexp.MustCompile(""), true) }

func TestEveryLibraryGivesTheRightResults(t *testing.T) {
	for _, r := range everyRow() {
		t.Run(r.name, func(t *testing.T) {
			for library, setup := range r.setups {
				require.NoError(t, setup(1).Try(), "library %d", library)
				require.NoError(t, setup(300).Try(), "library %d", library)
			}
		})
	}
}

func TestNoWorkloadOrTargetIsLeftOutForItsName(t *testing.T) {
	var names []string
	for _, r := range everyRow() {
		names = append(names, r.name)
	}
	assert.ElementsMatch(t, names, slices.Collect(maps.Keys(ark.Workloads)))
	assert.Subset(t, names, slices.Collect(maps.Keys(donburi.Workloads)))
	assert.Subset(t, names, slices.Collect(maps.Keys(targets)))
}

func TestFlagsPickTheRowsAndSizesOfTheTableAndChart(t *testing.T) {
	var out strings.Builder
	docs := t.TempDir()
	require.NoError(t, os.CopyFS(docs, os.DirFS("../../docs")))
	require.NoError(t, run([]string{"-run", "^transform.*key|^new group", "-sizes", "10, 1200", "-time", "1ms", "-trials", "1", "-docs", docs}, &out))
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")[2:]
	require.Len(t, lines, 4)
	assert.Contains(t, lines[0], "at 10 | 1,200 | target")
	for _, line := range lines {
		assert.Equal(t, 8, strings.Count(line, "|"), line)
	}

	page, err := os.ReadFile(filepath.Join(docs, "performance.md"))
	require.NoError(t, err)
	assert.Contains(t, string(page), tableStart+out.String()+"\n"+tableEnd)
	data, err := os.ReadFile(filepath.Join(docs, "images", "performance.svg"))
	require.NoError(t, err)
	var svg struct {
		Texts []string `xml:"text"`
	}
	require.NoError(t, xml.Unmarshal(data, &svg))
	assert.Subset(t, svg.Texts, []string{"transform from the parent's, by key", "new group"})
}

func TestBadFlagsAreNamed(t *testing.T) {
	for flag, value := range map[string]string{"-run": "nothing of the kind", "-sizes": "1k", "-trials": "0"} {
		assert.ErrorContains(t, run([]string{flag, value}, new(strings.Builder)), flag)
	}
}
