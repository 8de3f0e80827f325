package snapshot

import (
	"cmp"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// Save writes the tick, the allocator, the shared entities with their declared
// components and their tags, and the declared resources. Equal state gives equal
// bytes. It only reads g, and writes nothing unless all of g can be saved.
func Save(w io.Writer, g *group.Group, opts ...SaveOption) error {
	s, err := captureState(store.Open(g))
	if err == nil {
		err = s.write(w, newSaveConfig(opts))
	}
	return public(err)
}

func (s *state) write(w io.Writer, config *saveConfig) error {
	if config.err != nil {
		return config.err
	}
	e := stateEncoder{config.limits.Depth, math.MaxUint64, map[string]*savefile.Type{}}
	f, err := e.file(s)
	if err != nil {
		return explainSaving(err)
	}
	f.Header, f.Compressed, f.Cursor = config.header, config.compress, config.cursor
	f.Format = config.format
	f.ValueBytes = math.MaxUint64 - uint64(e.room)
	return f.Write(w, config.limits)
}

type stateEncoder struct {
	depth int
	room  codec.Allowance           // spent as a load will spend it, only to learn how much that is
	types map[string]*savefile.Type // of the components
}

func (e *stateEncoder) file(s *state) (*savefile.File, error) {
	f := &savefile.File{Tick: s.tick, Partial: s.partial, Slots: s.slots, Free: s.free}
	for _, t := range s.tables {
		table, err := e.table(t)
		if err != nil {
			return nil, err
		}
		f.Tables = append(f.Tables, table)
	}
	for _, r := range s.resources {
		data, err := r.Codec.AppendWithin(nil, r.value, e.depth, &e.room)
		if err := cmp.Or(err, e.room.Spend(1, r.Codec.Size())); err != nil {
			return nil, savefile.Locate("resource", r.Name, nil, err)
		}
		value := savefile.Value{Type: fileType(r.Definition), Data: data}
		f.Resources = append(f.Resources, savefile.Resource{Scope: r.scope.Name, Value: value})
	}
	f.Components = slices.SortedFunc(maps.Values(e.types), func(a, b *savefile.Type) int { return cmp.Compare(a.Name, b.Name) })
	f.Tags = slices.SortedFunc(slices.Values(s.tags), func(a, b savefile.Tag) int { return cmp.Compare(a.Name, b.Name) })
	f.SortTables()
	f.SortResources()
	for i := 1; i < len(f.Tags); i++ {
		if f.Tags[i-1].Name == f.Tags[i].Name {
			return nil, failf(ErrUndeclared, "two tags are called %q; name their markers with member.DefineTag", f.Tags[i].Name)
		}
	}
	return f, nil
}

// table needs the columns to be ordered by name.
func (e *stateEncoder) table(t stateTable) (table savefile.Table, err error) {
	table.Entities = t.entities
	for _, c := range t.columns {
		if e.types[c.Name] == nil {
			e.types[c.Name] = fileType(c.Definition)
		}
		column, rows := savefile.Column{Type: e.types[c.Name]}, len(t.entities)
		if c.Codec.Fixed() {
			column.Packed, err = c.Codec.Pack(c.values, rows)
		} else {
			column.Data, err = c.Codec.AppendColumn(make([]byte, 0, rows*int(c.Codec.Size())), c.values, rows, e.depth, &e.room)
		}
		if err := cmp.Or(err, e.room.Spend(rows, c.Codec.Size())); err != nil {
			return table, savefile.Locate("component", c.Name, t.entities, err)
		}
		table.Columns = append(table.Columns, column)
	}
	return table, nil
}

func fileType(d *store.Definition) *savefile.Type {
	return &savefile.Type{Name: d.Name, Version: d.Evolution.Version, Shape: d.Codec.Shape()}
}
