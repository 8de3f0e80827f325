package manual

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root     = "../.."
	tutorial = "docs/tutorial.md"
)

var (
	goBlock = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```")
	fenced  = regexp.MustCompile("(?ms)^ *```.*?^ *```|`[^`\n]*`")
	link    = regexp.MustCompile(`\]\(([^)#]+)[^)]*\)`)
)

// read returns the repository's files with that extension, by path.
func read(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != extension {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		files[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	}))
	require.NotEmpty(t, files)
	return files
}

func squeeze(code string) string { return strings.Join(strings.Fields(code), " ") }

func isProgram(code string) bool { return strings.HasPrefix(code, "package main\n") }

func TestExcerptsAreRealCode(t *testing.T) {
	var sources []string
	for _, code := range read(t, ".go") {
		sources = append(sources, squeeze(code))
	}
	for page, text := range read(t, ".md") {
		if page == tutorial {
			continue // its own test builds all of it
		}
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			excerpt := squeeze(block[1])
			found := slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) })
			assert.True(t, found || isProgram(block[1]), "%s has code that no Go file has:\n%s", page, block[1])
		}
	}
}

func TestProgramsRun(t *testing.T) {
	ran := 0
	for page, text := range read(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(text, -1) {
			if !isProgram(block[1]) {
				continue
			}
			ran++
			dir := t.TempDir()
			source, binary := filepath.Join(dir, "main.go"), filepath.Join(dir, "program.exe")
			require.NoError(t, os.WriteFile(source, []byte(block[1]), 0o600))
			output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, source).CombinedOutput()
			require.NoError(t, err, "%s: %s", page, output)

			program := exec.CommandContext(t.Context(), binary)
			program.Dir = dir
			output, err = program.CombinedOutput()
			assert.NoError(t, err, "%s: %s", page, output)
		}
	}
	assert.Positive(t, ran, "the README has a first program")
}

func TestLinksLeadSomewhere(t *testing.T) {
	for page, text := range read(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(text, "code"), -1) {
			if !strings.Contains(match[1], "://") {
				_, err := os.Stat(filepath.Join(root, filepath.Dir(page), match[1]))
				assert.NoError(t, err, "a link in %s", page)
			}
		}
	}
}
