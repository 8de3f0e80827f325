package level

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/prefabfile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// builder turns a document into the file of a prefab. The entities have the first
// handles, in the order of their names, and outside ids those after them.
type builder struct {
	*library
	drafts  drafts
	names   []string
	ids     map[identity.ID]entity.ID // of the level's entities, and the outside ones so far
	outside prefabfile.Outside
	graphs  map[*store.Component]graph
	editor  *editor // nil unless the level is to be written again

	file   savefile.File
	tables map[string]*table
	tags   map[string][]entity.ID
}

type table struct {
	entities   []entity.ID
	components []*store.Component
	columns    []*codec.Packer
}

func handleAt(position int) entity.ID { return handle.New(uint32(position), 1) }

// handleOf returns the handle of the entity with that name among the sorted ones, or the zero ID.
func handleOf(names []string, name string) entity.ID {
	if position, ok := slices.BinarySearch(names, name); ok {
		return handleAt(position)
	}
	return entity.ID{}
}

func (l *library) build(d *document, g *group.Group, editor *editor) (*Level, error) {
	b := builder{
		library: l, editor: editor, drafts: drafts{}, ids: map[identity.ID]entity.ID{}, outside: prefabfile.Outside{},
		graphs: map[*store.Component]graph{},
		file:   savefile.File{Partial: true}, tables: map[string]*table{}, tags: map[string][]entity.ID{},
	}
	if err := l.expand(b.drafts, d.entries, nil); err != nil {
		return nil, err
	}
	b.names = slices.DeleteFunc(slices.Sorted(maps.Keys(b.drafts)), func(name string) bool { return b.drafts[name].removed })
	if err := b.gatherIDs(); err != nil {
		return nil, err
	}
	for i, name := range b.names {
		if err := b.addEntity(handleAt(i), name); err != nil {
			return nil, err
		}
	}
	if err := b.checkLinks(); err != nil {
		return nil, err
	}
	if err := b.addStandIns(); err != nil {
		return nil, err
	}
	p, err := b.prefab(g)
	if err != nil {
		return nil, err
	}
	return &Level{p, b.names}, nil
}

func (b *builder) gatherIDs() error {
	for i, name := range b.names {
		top := b.drafts[name].top()
		at := top.Member("id")
		if at == nil {
			continue
		}
		if other, taken := b.ids[identity.ID(at.Text)]; taken {
			return inFile(top.file, failf(at, "%w: %q has it too", identity.ErrTaken, b.names[other.Index()]))
		}
		b.ids[identity.ID(at.Text)] = handleAt(i)
	}
	return nil
}

func (b *builder) refer(s *scope, text string, at *jsontree.Value) (entity.ID, error) {
	if text, byID := strings.CutPrefix(text, "#"); byID && text != "" {
		id := identity.ID(text)
		if _, known := b.ids[id]; !known {
			e := handleAt(len(b.names) + len(b.outside))
			b.ids[id], b.outside[e] = e, id
		}
		return b.ids[id], nil
	}
	name := s.resolve(text)
	if b.drafts[name] == nil {
		return entity.ID{}, unknown(at, "entity", text, b.drafts.namesIn(s))
	}
	return handleOf(b.names, name), nil
}

func (b *builder) addEntity(e entity.ID, name string) error {
	c, err := b.flatten(b.drafts[name], b.refer)
	if err != nil {
		return err
	}
	b.noteLinks(e, c)
	if b.editor != nil {
		if err := b.addNotes(c, name); err != nil {
			return err
		}
	}
	return b.add(e, c)
}

func (b *builder) add(e entity.ID, c content) error {
	components := slices.SortedFunc(maps.Keys(c.values), byName)
	var key strings.Builder
	for _, component := range components {
		key.WriteString(component.Name + "\xff") // in no name, as names are UTF-8
	}
	t := b.tables[key.String()]
	if t == nil {
		t = &table{components: components}
		for _, component := range components {
			t.columns = append(t.columns, codec.NewPacker(component.Codec.Shape()))
		}
		b.tables[key.String()] = t
	}
	b.file.Slots, t.entities = append(b.file.Slots, e), append(t.entities, e)
	for name := range c.tags {
		b.tags[name] = append(b.tags[name], e)
	}
	for i, component := range components {
		if err := t.columns[i].Add(c.values[component]); err != nil {
			return savefile.Locate("component", component.Name, nil, err)
		}
	}
	return nil
}

func savedType(d *store.Definition) *savefile.Type {
	return &savefile.Type{Name: d.Name, Version: d.Evolution.Version, Shape: d.Codec.Shape()}
}

func (b *builder) prefab(g *group.Group) (*snapshot.Prefab, error) {
	b.addTables()
	for _, name := range slices.Sorted(maps.Keys(b.tags)) {
		b.file.Tags = append(b.file.Tags, savefile.Tag{Name: name, Entities: b.tags[name]})
	}
	if len(b.outside) > 0 {
		d := prefabfile.Definition()
		data, err := d.Codec.Append(nil, unsafe.Pointer(&b.outside))
		if err != nil {
			return nil, err
		}
		b.file.Resources = []savefile.Resource{{Value: savefile.Value{Type: savedType(d), Data: data}}}
	}
	// The level's own limits have bounded all of this but the tags.
	limits := snapshot.Limits{Bytes: math.MaxInt64, Memory: math.MaxInt64, Entities: math.MaxInt32, Index: math.MaxInt32}
	var file bytes.Buffer
	if err := b.file.Write(&file, savefile.Limits(limits).WithDefaults()); err != nil {
		return nil, err
	}
	return snapshot.LoadPrefab(&file, g, limits)
}

func (b *builder) addTables() {
	types := map[*store.Component]*savefile.Type{}
	for _, t := range b.tables {
		saved := savefile.Table{Entities: t.entities}
		for i, component := range t.components {
			if types[component] == nil {
				types[component] = savedType(component.Definition)
			}
			saved.Columns = append(saved.Columns, savefile.Column{Type: types[component], Data: t.columns[i].Append(nil)})
		}
		if len(saved.Columns) > 0 {
			b.file.Tables = append(b.file.Tables, saved)
		}
	}
	b.file.SortTables()
	for _, component := range slices.SortedFunc(maps.Keys(types), byName) {
		b.file.Components = append(b.file.Components, types[component])
	}
}
