package savefile

import (
	"encoding/binary"
	"math"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/wire"
)

// bodyWriter collects the body in chunks, so that columns are not copied.
type bodyWriter struct {
	*File
	chunks []chunk
	buf    []byte
}

func (w *bodyWriter) key(name string) { w.buf = wire.AppendText(w.buf, name) }

func (w *bodyWriter) list(name string, n int) {
	w.buf = wire.AppendArray(wire.AppendText(w.buf, name), n)
}

func (w *bodyWriter) borrow(c chunk) {
	w.chunks, w.buf = append(w.chunks, chunk{data: w.buf}, c), w.buf[len(w.buf):]
}

func (f *File) body() []chunk {
	w := bodyWriter{File: f, buf: make([]byte, 0, 1024+4*len(f.Slots))}
	pairs := 7
	if f.Cursor != nil {
		pairs++
	}
	w.buf = wire.AppendUint(wire.AppendText(wire.AppendMap(w.buf, pairs), "tick"), f.Tick)
	w.entities()
	w.list("components", len(f.Components))
	for _, t := range f.Components {
		w.buf = t.append(wire.AppendMap(w.buf, 3))
	}
	w.tables()
	w.list("tags", len(f.Tags))
	for _, tag := range f.Tags {
		w.buf = wire.AppendString(wire.AppendText(wire.AppendMap(w.buf, 2), "name"), tag.Name)
		w.slots("slots", tag.Entities)
	}
	w.list("resources", len(f.Resources))
	for _, r := range f.Resources {
		w.buf = r.append(wire.AppendString(wire.AppendText(wire.AppendMap(w.buf, 5), "scope"), r.Scope))
		w.key("value")
		w.borrow(chunk{data: r.Data})
	}
	if f.Cursor != nil {
		w.key("cursor")
		w.borrow(chunk{data: f.Cursor})
	}
	return append(w.chunks, chunk{data: w.buf})
}

func (t *Type) append(buf []byte) []byte {
	buf = wire.AppendString(wire.AppendText(buf, "name"), t.Name)
	buf = wire.AppendUint(wire.AppendText(buf, "version"), t.Version)
	return t.Shape.Append(wire.AppendText(buf, "shape"))
}

func (w *bodyWriter) entities() {
	w.key("generations")
	elem := narrowest(w.Slots, w.Free)
	var body []byte
	w.buf, body = wire.AppendTyped(w.buf, elem, len(w.Slots))
	width := elem.Size()
	for slot, e := range w.Slots {
		putGeneration(body, width, slot, e.Generation())
	}
	for _, e := range w.Free {
		putGeneration(body, width, int(e.Index()), e.Generation())
	}
	if !w.Partial {
		w.slots("free", w.Free)
		return
	}
	w.list("indices", len(w.Slots))
	previous := int64(0)
	for _, e := range w.Slots {
		w.buf, previous = wire.AppendInt(w.buf, int64(e.Index())-previous), int64(e.Index())
	}
}

func narrowest(lists ...[]entity.ID) wire.Elem {
	var all uint32
	for _, list := range lists {
		for _, e := range list {
			all |= e.Generation()
		}
	}
	switch {
	case all <= math.MaxUint8:
		return wire.Uint8
	case all <= math.MaxUint16:
		return wire.Uint16
	}
	return wire.Uint32
}

func putGeneration(body []byte, width, slot int, generation uint32) {
	switch width {
	case 1:
		body[slot] = byte(generation)
	case 2:
		binary.LittleEndian.PutUint16(body[2*slot:], uint16(generation))
	default:
		binary.LittleEndian.PutUint32(body[4*slot:], generation)
	}
}

// slots writes each slot as its difference from the one before, which for rows
// in the order of their birth is one byte.
func (w *bodyWriter) slots(name string, entities []entity.ID) {
	w.list(name, len(entities))
	buf, previous := w.buf, 0
	for _, e := range entities {
		slot := int(e.Index())
		if w.Partial {
			slot = w.Slot(e)
		}
		if step := slot - previous; uint(step) < 24 {
			buf = append(buf, byte(step))
		} else {
			buf = wire.AppendInt(buf, int64(step))
		}
		previous = slot
	}
	w.buf = buf
}

func (w *bodyWriter) tables() {
	w.list("tables", len(w.Tables))
	for _, t := range w.Tables {
		w.buf = wire.AppendMap(w.buf, 2)
		w.slots("slots", t.Entities)
		w.key("columns")
		w.buf = wire.AppendMap(w.buf, len(t.Columns))
		for _, column := range t.Columns {
			w.buf = wire.AppendString(w.buf, column.Name)
			w.borrow(chunk{column.Data, column.Packed})
		}
	}
}
