package level

import (
	"io/fs"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// Name is the component that says what a file calls an entity. Set it to name or rename
// one. A clone or a snapshot.Prefab of the entity has none.
type Name string

// origin is where an edited entity came from, if that is more than its own lines.
type origin struct {
	// An instance has its prefab's path, and the texts that it was made from. Its overrides
	// are what differs from those, whatever has happened to the files since.
	Prefab  string
	Sources map[string]string
	Dropped []string
	// A part has its instance, and its name there.
	Instance entity.ID
	Part     string
	// A stand-in has the id of an entity that the group lacks.
	StandsFor identity.ID
}

// Types returns the two private components that [Edit] and [Write] declare if the group
// lacks them. Register them first only to load a snapshot of an edited level.
func Types() []member.Definition {
	name := member.Define[Name]("orrery.level.name", member.Private())
	store.Open(name).Note = true
	return []member.Definition{name, member.Define[origin]("orrery.level.origin", member.Private())}
}

// editor is a group whose entities remember their place in a level.
type editor struct {
	group        *group.Group
	record       *store.Group
	name, origin *store.Component
}

func editorOf(g *group.Group, action string) *editor {
	record := store.Open(g)
	record.RefuseInWatcher("level", action)
	for _, def := range Types() {
		if !record.ComponentFor(store.Open(def).Type).Declared {
			g.Register(def)
		}
	}
	return &editor{g, record, record.ComponentFor(reflect.TypeFor[Name]()), record.ComponentFor(reflect.TypeFor[origin]())}
}

// Edit loads a level and imports it so that it can be written again: each entity gets its
// [Name], and an instance remembers its prefab. For each id that is referred to and that
// g lacks it spawns a stand-in, so that the reference is not cut.
func Edit(fsys fs.FS, path string, g *group.Group, opts ...Option) (Instance, error) {
	editor := editorOf(g, "edit a level")
	l := openLibrary(fsys, g, opts)
	d, err := l.level(fsys, path)
	if err != nil {
		return Instance{}, public(err)
	}
	return editor.open(l, d)
}

// Place adds an instance of the prefab at that path to an edited level, under a new
// name, and returns it.
func Place(fsys fs.FS, path string, g *group.Group, opts ...Option) (entity.ID, error) {
	editor := editorOf(g, "place a prefab")
	l := openLibrary(fsys, g, opts)
	p, err := l.prefab(path)
	if err != nil {
		return entity.ID{}, public(err)
	}
	e := &entry{Value: &jsontree.Value{Kind: jsontree.Object, Name: newName(p.root)}, file: path, prefab: p}
	instance, err := editor.open(l, &document{file: path, entries: []*entry{e}})
	return instance.Named(e.Name), err
}

func (ed *editor) open(l *library, d *document) (Instance, error) {
	level, err := l.build(d, ed.group, ed)
	if err != nil {
		return Instance{}, public(err)
	}
	return level.Import(ed.group)
}

func (b *builder) addNotes(c content, name string) (err error) {
	c.values[b.editor.name], err = b.editor.name.Codec.Append(nil, unsafe.Pointer(&name))
	if err != nil {
		return err
	}
	if instance, part, isPart := strings.Cut(name, "/"); isPart {
		return b.addOrigin(c, origin{Instance: handleOf(b.names, instance), Part: part})
	}
	if p := b.drafts[name].top().prefab; p != nil {
		return b.addOrigin(c, origin{Prefab: p.file, Sources: p.addSources(map[string]string{}), Dropped: b.types.droppedNames})
	}
	return nil
}

func (b *builder) addOrigin(c content, o origin) (err error) {
	c.values[b.editor.origin], err = b.editor.origin.Codec.Append(nil, unsafe.Pointer(&o))
	return err
}

// addStandIns takes into the level each outside handle that an import would cut.
func (b *builder) addStandIns() error {
	if b.editor == nil {
		return nil
	}
	for _, e := range slices.SortedFunc(maps.Keys(b.outside), entity.Compare) {
		id := b.outside[e]
		if b.types.id != nil {
			if found, ok := identity.For(b.editor.group).Find(id); ok && !found.IsLocal() {
				continue
			}
		}
		delete(b.outside, e)
		c := content{values: map[*store.Component][]byte{}}
		if err := b.addOrigin(c, origin{StandsFor: id}); err != nil {
			return err
		}
		if err := b.add(e, c); err != nil {
			return err
		}
	}
	return nil
}
