package layering

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The compiler keeps store.RowOps to package group, and store.TableOps to package member.
// The records' fields must be readable everywhere, so this test says who may change them.
var owners = map[string][]string{
	"group internal/rollback": {
		"Group.Tick", "Group.Population", "Group.Entities", "Group.Tagged", "Tag.Members", "Tag.Flip", "Group.FlipAllOff",
		"Allocator.Generations", "Allocator.Shared", "Allocator.Local", "Allocator.Reserve", "Allocator.Issue",
		"Allocator.Activate", "Allocator.ActivateAll", "Allocator.Deactivate", "Allocator.Recycle", "Allocator.Free",
		"Allocator.FreeAll", "Allocator.Fill", "Group.Announce", "Group.AnnounceBirth", "Group.AnnounceDeath", "Group.Jumped",
	},
	"group": {
		"Group.Timeline", "Timeline.Enter", "Timeline.Resume", "Timeline.Rebase", "Timeline.Branch", "Group.SetWatching",
		"Group.Worlds", "Group.Components", "NewWorld",
	},
	"internal/rollback": {"GroupOps.Rewind"},
	"member":            {"World.Locations", "World.Rows", "Location.Generation", "Location.Table", "Location.Row", "NewTables"},
	"archetype":         {"Table.Entities", "Table.Columns", "Column.Data", "Tables.ByIndex", "Tables.Ordered", "Component.Columns"},
}

// changers are the methods and built-in functions that change their receiver or first argument.
var changers = []string{"Add", "Remove", "Clear", "CopyFrom", "Reach", "Adopt", "Reserve", "clear", "copy"}

func TestOnlyItsOwnerChangesARecord(t *testing.T) {
	dirs := slices.Sorted(maps.Keys(importsIn(t, os.DirFS("../.."))))
	require.Contains(t, dirs, "snapshot")
	assert.Empty(t, trespasses(t, dirs...))
}

func TestEachKindOfTrespassIsFound(t *testing.T) {
	assert.Equal(t, []string{
		"trespass.go:10 changes Group.Tick",
		"trespass.go:11 changes Allocator.Shared",
		"trespass.go:12 changes Allocator.Activate",
		"trespass.go:13 changes Tag.Members",
		"trespass.go:14 changes Table.Entities",
		"trespass.go:15 changes Column.Data",
	}, trespasses(t, "internal/layering/testdata/trespass"))
}

func trespasses(t *testing.T, dirs ...string) (found []string) {
	l := newLoader(t)
	for _, dir := range dirs {
		if dir == "internal/store" || dir == "internal/handle" {
			continue
		}
		p := l.load(dir)
		for _, file := range p.files {
			for node := range ast.Preorder(file) {
				changed := changedBy(p.info, node)
				if i := slices.IndexFunc(changed, func(name string) bool { return forbidden(name, dir) }); i >= 0 {
					at := l.positions.Position(node.Pos())
					found = append(found, fmt.Sprintf("%s:%d changes %s", filepath.Base(at.Filename), at.Line, changed[i]))
				}
			}
		}
	}
	return found
}

func forbidden(name, dir string) bool {
	for allowed, names := range owners {
		if slices.Contains(names, name) {
			return !slices.Contains(strings.Fields(allowed), dir)
		}
	}
	return false
}

// changedBy names the function that a node calls, and the fields that it writes.
func changedBy(info *types.Info, node ast.Node) (names []string) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			if node.Tok != token.DEFINE {
				names = append(names, fieldsOf(info, target)...)
			}
		}
	case *ast.IncDecStmt:
		return fieldsOf(info, node.X)
	case *ast.CallExpr:
		switch called := node.Fun.(type) {
		case *ast.Ident:
			if slices.Contains(changers, called.Name) {
				return fieldsOf(info, node.Args[0])
			}
		case *ast.SelectorExpr:
			names = append(names, nameOf(info, called))
			if slices.Contains(changers, called.Sel.Name) {
				names = append(names, fieldsOf(info, called.X)...)
			}
		}
	}
	return names
}

// fieldsOf names the fields that hold the place, out to the nearest pointer.
func fieldsOf(info *types.Info, place ast.Expr) []string {
	switch place := ast.Unparen(place).(type) {
	case *ast.IndexExpr:
		return fieldsOf(info, place.X)
	case *ast.SliceExpr:
		return fieldsOf(info, place.X)
	case *ast.SelectorExpr:
		if info.Selections[place] == nil { // a package lends its constructor
			return nil
		}
		names := []string{nameOf(info, place)}
		if _, isPointer := info.TypeOf(place.X).(*types.Pointer); !isPointer {
			names = append(names, fieldsOf(info, place.X)...)
		}
		return names
	}
	return nil
}

// nameOf returns "Type.Member" for a member of package store or handle, and else "".
func nameOf(info *types.Info, selector *ast.SelectorExpr) string {
	object := info.Uses[selector.Sel]
	if object == nil || object.Pkg() == nil || !slices.Contains([]string{"store", "handle"}, object.Pkg().Name()) {
		return ""
	}
	for _, name := range object.Pkg().Scope().Names() {
		declared := object.Pkg().Scope().Lookup(name)
		if declared == object {
			return name
		}
		if _, isType := declared.(*types.TypeName); isType {
			member, path, _ := types.LookupFieldOrMethod(declared.Type(), true, object.Pkg(), object.Name())
			if member == object && len(path) == 1 {
				return name + "." + object.Name()
			}
		}
	}
	return ""
}
