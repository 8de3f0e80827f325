package snapshot

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/orrery/orrery/group"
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

// fileBuffers holds *[]byte. The garbage collector empties it when saves are rare.
var fileBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *state) write(w io.Writer, config *saveConfig) error {
	if config.err != nil {
		return config.err
	}
	buffer := fileBuffers.Get().(*[]byte)
	defer fileBuffers.Put(buffer)
	e := stateEncoder{slices.Grow((*buffer)[:0], s.packedSize()), config.limits.Depth, map[string]*savefile.Type{}}
	f, err := e.file(s)
	if *buffer = e.buf; err != nil {
		return explainSaving(err)
	}
	f.Header, f.Compressed, f.Cursor = config.header, config.compress, config.cursor
	return f.Write(w, config.limits)
}

// packedSize returns about how many bytes the columns will take.
func (s *state) packedSize() (size int) {
	const mostForHeads = 12
	for _, t := range s.tables {
		for _, c := range t.columns {
			size += len(t.entities)*int(c.Codec.Size()) + mostForHeads*(1+len(c.Codec.Leaves()))
		}
	}
	return size
}

// stateEncoder keeps every column and value in one buffer.
type stateEncoder struct {
	buf   []byte
	depth int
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
		start := len(e.buf)
		var err error
		if e.buf, err = r.Codec.AppendWithin(e.buf, r.value, e.depth); err != nil {
			return nil, savefile.Locate("resource", r.Name, nil, err)
		}
		value := savefile.Value{Type: fileType(r.Definition), Data: e.buf[start:]}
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
		start := len(e.buf)
		if e.buf, err = c.Codec.AppendColumn(e.buf, c.values, len(t.entities), e.depth); err != nil {
			return table, savefile.Locate("component", c.Name, t.entities, err)
		}
		if e.types[c.Name] == nil {
			e.types[c.Name] = fileType(c.Definition)
		}
		table.Columns = append(table.Columns, savefile.Column{Type: e.types[c.Name], Data: e.buf[start:]})
	}
	return table, nil
}

func fileType(d *store.Definition) *savefile.Type {
	return &savefile.Type{Name: d.Name, Version: d.Evolution.Version, Shape: d.Codec.Shape()}
}
