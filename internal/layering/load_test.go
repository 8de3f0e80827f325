package layering

import (
	"errors"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// loader finds the types of the module's packages from their source, and compiles
// nothing. Most other packages stay unknown, as none of their types leads to a record.
type loader struct {
	t         *testing.T
	positions *token.FileSet
	standard  types.Importer
	loaded    map[string]*loaded
}

type loaded struct {
	pkg   *types.Package
	files []*ast.File
	info  *types.Info
}

func newLoader(t *testing.T) *loader {
	positions := token.NewFileSet()
	return &loader{t, positions, importer.ForCompiler(positions, "gc", nil), map[string]*loaded{}}
}

func (l *loader) Import(path string) (*types.Package, error) {
	if dir, own := strings.CutPrefix(path, module); own {
		return l.load(dir).pkg, nil
	}
	if path == "iter" || path == "slices" || path == "maps" || path == "cmp" || path == "unsafe" { // they hand records on
		return l.standard.Import(path)
	}
	return nil, errors.ErrUnsupported
}

func (l *loader) load(dir string) *loaded {
	if p := l.loaded[dir]; p != nil {
		return p
	}
	p := &loaded{info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}}
	found, _ := build.ImportDir(filepath.Join("../..", dir), 0) // it has no files if all are for other systems
	for _, name := range found.GoFiles {
		file, err := parser.ParseFile(l.positions, filepath.Join(found.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(l.t, err)
		p.files = append(p.files, file)
	}
	config := types.Config{Importer: l, Error: func(error) {}} // the unknown imports
	p.pkg, _ = config.Check(module+dir, l.positions, p.files, p.info)
	l.loaded[dir] = p
	return p
}
