// Package outline is a text level as far as it can be read without the game's Go types,
// and that as a snapshot for the inspector.
package outline

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
)

// Entity is one of a level whose instances have been unfolded.
type Entity struct {
	Name, ID, Parent, Prefab string
	Tags                     []string
	Components               map[string]string // JSON, as it is written
	// References has the strings in the components that name an entity, by paths such as
	// "door.To". Only the game's types could tell which of them are meant so.
	References map[string]string
}

// Read is set by package level. It returns the entities in the order of their names.
var Read func(fsys fs.FS, path string, limits savefile.Limits) ([]Entity, error)

// JSON is the shape of a component of a level: a string that holds its JSON. It is told
// from any other string by its address.
var JSON = &codec.Shape{Kind: codec.String}

var (
	textShape       = &codec.Shape{Kind: codec.String}
	handleShape     = &codec.Shape{Kind: codec.Handle}
	childOfShape    = &codec.Shape{Kind: codec.Struct, Fields: []codec.Field{{Name: "Parent", Shape: handleShape}}}
	referencesShape = &codec.Shape{Kind: codec.Map, Key: textShape, Elem: handleShape}
)

// Handles gives each name a handle, and the same one in every version of a level.
type Handles map[string]entity.ID

// File returns a level as a snapshot. What is no component has a name in brackets.
func (h Handles) File(entities []Entity, limits savefile.Limits) (*savefile.File, error) {
	for _, e := range entities {
		if h[e.Name].IsZero() {
			h[e.Name] = handle.New(uint32(len(h)), 1)
		}
	}
	var all []savefile.Entity
	for _, e := range entities {
		all = append(all, savefile.Entity{ID: h[e.Name], Components: h.values(e), Tags: e.Tags})
	}
	slices.SortFunc(all, func(a, b savefile.Entity) int { return entity.Compare(a.ID, b.ID) })
	f := &savefile.File{Slots: make([]entity.ID, len(h)), Room: codec.Allowance(limits.MemoryFor(false))}
	return f, f.SetEntities(all, nil)
}

func (h Handles) values(e Entity) (values []savefile.Value) {
	add := func(name string, shape *codec.Shape, data []byte) {
		values = append(values, savefile.Value{Type: &savefile.Type{Name: name, Shape: shape}, Data: data})
	}
	for name, text := range map[string]string{"(name)": e.Name, "(id)": e.ID, "(prefab)": e.Prefab} {
		if text != "" {
			add(name, textShape, wire.AppendString(nil, text))
		}
	}
	if e.Parent != "" {
		add("orrery.child_of", childOfShape, h.appendPair(wire.AppendMap(nil, 1), "Parent", e.Parent))
	}
	if len(e.References) > 0 {
		data := wire.AppendMap(nil, len(e.References))
		for _, path := range slices.SortedFunc(maps.Keys(e.References), inKeyOrder) {
			data = h.appendPair(data, path, e.References[path])
		}
		add("(references)", referencesShape, data)
	}
	for name, text := range e.Components {
		if strings.HasPrefix(name, "(") || name == "orrery.child_of" {
			name = `"` + name + `"` // apart from those above
		}
		add(name, JSON, wire.AppendString(nil, text))
	}
	slices.SortFunc(values, func(a, b savefile.Value) int { return strings.Compare(a.Name, b.Name) })
	return values
}

func (h Handles) appendPair(buf []byte, key, name string) []byte {
	return wire.AppendUint(wire.AppendString(buf, key), handle.Bits(h[name]))
}

// inKeyOrder is the order of strings as the keys of a CBOR map.
func inKeyOrder(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}
