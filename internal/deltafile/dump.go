package deltafile

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

var stringShape = &codec.Shape{Kind: codec.String}

// Dumper writes the records of one recording as JSON, in order.
type Dumper struct {
	// Living has the generation at each index. It starts as the snapshot's, as a
	// delta names an entity by its index alone.
	Living map[uint32]uint32

	message Message
	buf     []byte
	err     error
}

// JSON returns a record as one line, which is valid until the next call.
func (d *Dumper) JSON(record Record) ([]byte, error) {
	m := &d.message
	if err := m.Parse(record.Delta); err != nil {
		return nil, err
	}
	d.buf, d.err = strconv.AppendUint(append(d.buf[:0], `{"tick": `...), record.Tick, 10), nil
	if record.Phase != "" {
		d.key("phase").text([]byte(record.Phase))
	}
	if m.From == 0 {
		d.key("whole").raw("true")
		clear(d.Living)
	}
	d.births()
	d.sections("components", m.Components, d.component)
	d.sections("tags", m.Tags, func(s *Section) { d.entities("added", s.Set) })
	if len(m.Resources) > 0 {
		d.key("resources").raw("[")
		for _, r := range m.Resources {
			d.resource(r)
		}
		d.raw("]")
	}
	d.raw("}\n")
	return d.buf, d.err
}

func (d *Dumper) raw(text string) { d.buf = append(d.buf, text...) }

func (d *Dumper) comma() *Dumper {
	if last := d.buf[len(d.buf)-1]; last != '{' && last != '[' {
		d.raw(", ")
	}
	return d
}

func (d *Dumper) key(name string) *Dumper {
	d.comma().text([]byte(name))
	d.raw(": ")
	return d
}

func (d *Dumper) text(s []byte) { d.value(stringShape, wire.AppendString(nil, string(s))) }

func (d *Dumper) value(shape *codec.Shape, data []byte) {
	if buf, err := shape.AppendJSON(d.buf, data); err == nil {
		d.buf = buf
	} else {
		d.err = cmp.Or(d.err, err)
	}
}

func (d *Dumper) entity(index uint32) string { return handle.New(index, d.Living[index]).String() }

// entities leaves out indices that hold nobody, which a delta may name.
func (d *Dumper) entities(name string, rows Rows) {
	listed := false
	for _, index := range rows.All() {
		if d.Living[index] == 0 {
			continue
		}
		if !listed {
			d.key(name).raw("[")
		}
		d.comma().text([]byte(d.entity(index)))
		listed = true
	}
	if listed {
		d.raw("]")
	}
}

func (d *Dumper) births() {
	m := &d.message
	var dead Rows
	gone := m.Gone
	for i, index := range m.Whole.All() {
		for ; len(gone) > 0 && gone[0].Page <= index/64; gone = gone[1:] {
			dead = dead.With(gone[0].Page, gone[0].Bits)
		}
		if d.Living[index] != m.Generations[i] {
			dead = dead.With(index/64, 1<<(index%64))
		}
	}
	d.entities("despawned", append(dead, gone...))
	for _, index := range m.Gone.All() {
		delete(d.Living, index)
	}
	for i, index := range m.Whole.All() {
		d.Living[index] = m.Generations[i]
	}
	d.entities("spawned", m.Whole)
}

func (d *Dumper) sections(name string, sections []Section, gains func(*Section)) {
	if len(sections) == 0 {
		return
	}
	d.key(name).raw("{")
	for i := range sections {
		d.key(string(sections[i].Name)).raw("{")
		gains(&sections[i])
		d.entities("removed", sections[i].Removed)
		d.raw("}")
	}
	d.raw("}")
}

// shape returns nil if t does not describe itself.
func (d *Dumper) shape(t Type) *codec.Shape {
	described, err := t.described()
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return nil
	}
	return described.Shape
}

func (d *Dumper) component(s *Section) {
	shape := d.shape(s.Type)
	if shape == nil || len(s.Set) == 0 {
		return
	}
	var indices []uint32
	for _, index := range s.Set.All() {
		indices = append(indices, index)
	}
	d.key("set").raw("{")
	values := wire.NewReader(s.Values)
	err := shape.Rows(&values, len(indices), func(row int, value []byte) error {
		d.key(d.entity(indices[row])).value(shape, value)
		return d.err
	})
	if d.raw("}"); err != nil {
		d.err = fmt.Errorf("component %.80q: %w", s.Name, err)
	}
}

func (d *Dumper) resource(r Resource) {
	d.comma().raw("{")
	if d.key("name").text(r.Name); len(r.Scope) > 0 {
		d.key("scope").text(r.Scope)
	}
	if r.Value == nil {
		d.key("removed").raw("true")
	} else if shape := d.shape(r.Type); shape != nil {
		d.key("value").value(shape, r.Value)
	}
	d.raw("}")
}
