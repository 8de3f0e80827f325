package savefile

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// SetEntities is the inverse of [File.Entities], for a file that has no entities and a
// slot for each. Components share tables if they have the same number in families.
func (f *File) SetEntities(entities []Entity, families map[string]int) error {
	tables := tableBuilder{families: families, tables: map[string]*packedTable{}, types: map[string]*Type{}}
	tags := map[string][]entity.ID{}
	for _, e := range entities {
		f.Slots[e.ID.Index()] = e.ID
		if err := tables.add(e); err != nil {
			return err
		}
		for _, name := range e.Tags {
			tags[name] = append(tags[name], e.ID)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(tags)) {
		f.Tags = append(f.Tags, Tag{Name: name, Entities: tags[name]})
	}
	tables.finish(f)
	return nil
}

// tableBuilder sorts entities into tables.
type tableBuilder struct {
	families map[string]int
	tables   map[string]*packedTable // by the names of their components
	types    map[string]*Type

	values []Value // scratch
	key    []byte  // scratch
}

type packedTable struct {
	Table
	packers []*codec.Packer // parallel to Columns
}

func (b *tableBuilder) add(e Entity) error {
	b.values = append(b.values[:0], e.Components...)
	slices.SortStableFunc(b.values, func(x, y Value) int { return b.families[x.Name] - b.families[y.Name] })
	for rest := b.values; len(rest) > 0; {
		n := 1
		for n < len(rest) && b.families[rest[n].Name] == b.families[rest[0].Name] {
			n++
		}
		t := b.tableFor(rest[:n])
		t.Entities = append(t.Entities, e.ID)
		for i, v := range rest[:n] {
			if err := t.packers[i].Add(v.Data); err != nil {
				return Locate("component", v.Name, nil, err)
			}
		}
		rest = rest[n:]
	}
	return nil
}

func (b *tableBuilder) tableFor(row []Value) *packedTable {
	b.key = b.key[:0]
	for _, v := range row {
		b.key = wire.AppendString(b.key, v.Name)
	}
	if t := b.tables[string(b.key)]; t != nil {
		return t
	}
	t := &packedTable{}
	for _, v := range row {
		if b.types[v.Name] == nil {
			b.types[v.Name] = v.Type
		}
		t.Columns = append(t.Columns, Column{Type: b.types[v.Name]})
		t.packers = append(t.packers, codec.NewPacker(b.types[v.Name].Shape))
	}
	b.tables[string(b.key)] = t
	return t
}

// finish gives f the tables and their components.
func (b *tableBuilder) finish(f *File) {
	for _, t := range b.tables {
		for i, packer := range t.packers {
			t.Columns[i].Data = packer.Append(nil)
		}
		f.Tables = append(f.Tables, t.Table)
	}
	f.SortTables()
	for _, name := range slices.Sorted(maps.Keys(b.types)) {
		f.Components = append(f.Components, b.types[name])
	}
}
