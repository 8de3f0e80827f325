package filejson

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// Records writes the records of one recording as JSON, in order.
type Records struct {
	// Living has the generation at each index. It starts as the snapshot's, as a
	// delta names an entity by its index alone.
	Living map[uint32]uint32
	Limits savefile.Limits // whose Memory bounds a line

	message deltafile.Message
	deltas  deltafile.Expander
	buf     []byte
	err     error
}

// JSON returns a record as one line, which is valid until the next call.
func (d *Records) JSON(record deltafile.Record) ([]byte, error) {
	m := &d.message
	if err := d.deltas.Parse(m, record.Delta, deltafile.BoundsFor(d.Limits, len(d.Living))); err != nil {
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
	d.sections("tags", m.Tags, func(s *deltafile.Section) { d.entities("added", s.Set) })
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

func (d *Records) raw(text string) { d.buf = append(d.buf, text...) }

func (d *Records) comma() *Records {
	if last := d.buf[len(d.buf)-1]; last != '{' && last != '[' {
		d.raw(", ")
	}
	return d
}

func (d *Records) key(name string) *Records {
	d.comma().text([]byte(name))
	d.raw(": ")
	return d
}

func (d *Records) text(s []byte) { d.buf = valuejson.AppendString(d.buf, string(s)) }

func (d *Records) value(shape *codec.Shape, data []byte) {
	if buf, err := valuejson.Append(d.buf, shape, data); err == nil {
		d.buf = buf
	} else {
		d.err = cmp.Or(d.err, err)
	}
}

func (d *Records) entity(index uint32) string { return handle.New(index, d.Living[index]).String() }

// entities leaves out indices that hold nobody, which a delta may name.
func (d *Records) entities(name string, rows deltafile.Rows) {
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

func (d *Records) births() {
	m := &d.message
	var dead deltafile.Rows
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

func (d *Records) sections(name string, sections []deltafile.Section, gains func(*deltafile.Section)) {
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
func (d *Records) shape(t deltafile.Type) *codec.Shape {
	described, err := t.Described()
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return nil
	}
	return described.Shape
}

func (d *Records) component(s *deltafile.Section) {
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
		if int64(len(d.buf)) > d.Limits.MemoryFor(false)/2 { // the buffer grows by copying
			return d.Limits.OverMemory(false)
		}
		return d.err
	})
	d.raw("}")
	if err != nil {
		d.err = fmt.Errorf("component %.80q: %w", s.Name, err)
	}
}

func (d *Records) resource(r deltafile.Resource) {
	d.comma().raw("{")
	d.key("name").text(r.Name)
	if len(r.Scope) > 0 {
		d.key("scope").text(r.Scope)
	}
	if r.Value == nil {
		d.key("removed").raw("true")
	} else if shape := d.shape(r.Type); shape != nil {
		d.key("value").value(shape, r.Value)
	}
	d.raw("}")
}
