package savefile

import (
	"bytes"
	"cmp"
	"compress/flate"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/wire"
)

// magic is the self-describing tag, the head of an array, and "orrery".
const magic = "\xd9\xd9\xf7\x86\x66orrery"

// Write writes f, or nothing if f is over a limit.
func (f *File) Write(w io.Writer, limits Limits) error {
	limits = limits.WithDefaults()
	if err := f.checkCounts(limits); err != nil {
		return err
	}
	body := f.body()
	h := head{header: f.Header, size: size(body)}
	if f.Compressed {
		if err := limits.checkDecompressed(h.size); err != nil {
			return err
		}
		body = deflate(body)
		h.decompressed, h.size = h.size, size(body)
	}
	encoded := h.append(nil)
	front := wire.Seal(wire.AppendBytes(wire.AppendUint([]byte(magic), Version), encoded), 0)
	total := uint64(len(front)) + h.size + wire.ChecksumSize
	if err := cmp.Or(checkHead(uint64(len(encoded))), limits.checkBytes(total)); err != nil {
		return err
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(int(total))
	}
	return writeSealed(w, front, body)
}

func writeSealed(w io.Writer, front []byte, body [][]byte) error {
	var sum uint32
	for _, chunk := range body {
		sum = wire.Checksum(sum, chunk)
	}
	for _, chunk := range slices.Concat([][]byte{front}, body, [][]byte{wire.AppendChecksum(nil, sum)}) {
		if n, err := w.Write(chunk); err != nil || n < len(chunk) {
			return cmp.Or(err, io.ErrShortWrite)
		}
	}
	return nil
}

func (f *File) checkCounts(limits Limits) error {
	if len(f.Slots) == 0 {
		return nil
	}
	highest := uint64(len(f.Slots) - 1)
	if f.Partial {
		highest = uint64(f.Slots[highest].Index())
	}
	if len(f.Slots) > limits.Entities {
		return cmp.Or(limits.checkEntities(f.Len()), limits.checkIndex(highest))
	}
	return limits.checkIndex(highest)
}

func size(chunks [][]byte) (n uint64) {
	for _, chunk := range chunks {
		n += uint64(len(chunk))
	}
	return n
}

func deflate(chunks [][]byte) [][]byte {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed) // the level is valid, and a Buffer never fails
	for _, chunk := range chunks {
		_, _ = w.Write(chunk)
	}
	_ = w.Close()
	return [][]byte{wire.AppendHead(nil, wire.Bytes, uint64(out.Len())), out.Bytes()}
}

// bodyWriter collects the body in chunks, so that large columns are not copied.
type bodyWriter struct {
	*File
	chunks [][]byte
	buf    []byte
}

func (w *bodyWriter) key(name string) { w.buf = wire.AppendText(w.buf, name) }

func (w *bodyWriter) list(name string, n int) {
	w.buf = wire.AppendArray(wire.AppendText(w.buf, name), n)
}

func (w *bodyWriter) item(data []byte) {
	const worthACall = 32 << 10
	if len(data) < worthACall {
		w.buf = append(w.buf, data...)
		return
	}
	w.chunks, w.buf = append(w.chunks, w.buf, data), w.buf[len(w.buf):]
}

func (f *File) body() [][]byte {
	w := bodyWriter{File: f, buf: make([]byte, 0, 1024+3*len(f.Slots))}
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
		w.item(r.Data)
	}
	if f.Cursor != nil {
		w.key("cursor")
		w.item(f.Cursor)
	}
	return slices.DeleteFunc(append(w.chunks, w.buf), func(chunk []byte) bool { return len(chunk) == 0 })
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
	buf, previous := slices.Grow(w.buf, len(entities)), 0
	for _, e := range entities {
		slot := w.Slot(e)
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
			w.item(column.Data)
		}
	}
}
