package layering

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/orrery/orrery/"

// table lists the top directories. A package may import from its own directory and from later rows.
var table = [][]string{
	{"cmd", "examples", "bench"},
	{"inspect"},
	{"cluster"},
	{"predict"},
	{"netsync"},
	{"schedule"},
	{"journal", "level"},
	{"snapshot"},
	{"delta"},
	{"relation", "identity", "join"},
	{"group"},
	{"member"},
	{"archetype", "events", "resources", "tags"},
	{"entity"},
}

// The packages from schedule down, but for level and journal/disk, may import these, besides the standard library.
var allowed = []string{"github.com/fxamacker/cbor/v2", "golang.org/x/exp"}

func TestImportsPointDownTheTable(t *testing.T) {
	imports := importsIn(t, os.DirFS("../.."))
	require.Contains(t, imports["join"], module+"group")
	assert.Empty(t, violations(imports))
}

func TestEachKindOfViolationIsFound(t *testing.T) {
	files := fstest.MapFS{}
	for name, imported := range map[string]string{
		"group/up.go":          module + "join",
		"group/fine_test.go":   module + "snapshot",
		"events/sideways.go":   module + "tags",
		"delta/hidden.go":      module + "internal/a",
		"internal/a/a.go":      module + "internal/b",
		"internal/b/b_js.go":   module + "snapshot",
		"schedule/foreign.go":  "example.com/lib",
		"netsync/ws/fine.go":   "example.com/lib",
		"netsync/quic/fine.go": module + "netsync",
		"stray/stray.go":       "fmt",
	} {
		files[name] = &fstest.MapFile{Data: []byte("package p; import " + strconv.Quote(imported))}
	}
	assert.Equal(t, []string{
		"delta imports internal/a imports internal/b imports snapshot, which is not below it",
		"events imports tags, which is not below it",
		"group imports join, which is not below it",
		"schedule imports example.com/lib, which is not an allowed dependency",
		"stray is not in the table",
	}, violations(importsIn(t, files)))
}

// importsIn returns what each directory imports outside its tests, under any build tags.
func importsIn(t *testing.T, root fs.FS) map[string][]string {
	imports := map[string][]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(root, name)
		require.NoError(t, err)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			imports[path.Dir(name)] = append(imports[path.Dir(name)], strings.Trim(spec.Path.Value, "\"`"))
		}
		return nil
	}))
	return imports
}

func top(dir string) string {
	first, _, _ := strings.Cut(dir, "/")
	return first
}

func rowOf(dir string) int {
	return slices.IndexFunc(table, func(row []string) bool { return slices.Contains(row, top(dir)) })
}

func violations(imports map[string][]string) (found []string) {
	for _, dir := range slices.Sorted(maps.Keys(imports)) {
		switch {
		case top(dir) == "internal": // judged as part of each package that imports it
		case rowOf(dir) < 0:
			found = append(found, dir+" is not in the table")
		default:
			found = append(found, follow(imports, dir, dir, dir, map[string]bool{})...)
		}
	}
	return found
}

// follow checks the imports of via on behalf of dir, which reaches it by the given chain.
func follow(imports map[string][]string, dir, via, chain string, seen map[string]bool) (found []string) {
	for _, imported := range imports[via] {
		if seen[imported] {
			continue
		}
		seen[imported] = true
		target, own := strings.CutPrefix(imported, module)
		link := chain + " imports " + target
		switch {
		case own && top(target) == "internal":
			found = append(found, follow(imports, dir, target, link, seen)...)
		case own && top(target) != top(dir) && rowOf(target) <= rowOf(dir):
			found = append(found, link+", which is not below it")
		case !own && rowOf(dir) >= rowOf("schedule") && dir != "level" && dir != "journal/disk" && !permitted(imported):
			found = append(found, link+", which is not an allowed dependency")
		}
	}
	return found
}

func permitted(imported string) bool {
	standard := !strings.Contains(top(imported), ".") && imported != "C"
	return standard || slices.ContainsFunc(allowed, func(lib string) bool { return strings.HasPrefix(imported+"/", lib+"/") })
}
