package savefile

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/flate"
	"fmt"
	"io"

	"github.com/orrery/orrery/internal/cbormode"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// magic is the self-describing tag, the head of an array, and "orrery".
const magic = "\xd9\xd9\xf7\x86\x66orrery"

const blockSize = 128 << 10

// Write writes f, or nothing if f is over a limit.
func (f *File) Write(w io.Writer, limits Limits) error {
	limits = limits.WithDefaults()
	if err := cmp.Or(f.checkCounts(limits), limits.CheckTags(len(f.Tags), len(f.Slots))); err != nil {
		return err
	}
	body := f.body()
	h := head{Size: size(body)}
	if v := f.Header; v != nil {
		h.Header = &header{v.Name, v.Version, v.Shape, v.Data}
	}
	if f.Compressed {
		if err := limits.checkDecompressed(h.Size); err != nil {
			return err
		}
		body = deflate(body)
		h.Decompressed, h.Size = h.Size, size(body)
	}
	encoded, err := cbormode.Marshal(h)
	if err != nil {
		return fmt.Errorf("header: %w: %w", codec.ErrValue, err)
	}
	front := wire.Seal(wire.AppendBytes(wire.AppendUint([]byte(magic), f.neededFormat()), encoded), 0)
	total := uint64(len(front)) + h.Size + wire.ChecksumSize
	memory := h.Size + h.Decompressed + f.footprint() + f.ValueBytes
	if err := cmp.Or(checkHead(uint64(len(encoded))), limits.checkBytes(total), checkMemory(memory, limits.MemoryFor(f.Compressed))); err != nil {
		return err
	}
	if buffer, ok := w.(*bytes.Buffer); ok {
		buffer.Grow(int(total))
	}
	return writeSealed(w, front, body)
}

func writeSealed(w io.Writer, front []byte, body []chunk) error {
	summed := &summingWriter{w: w}
	if _, err := summed.Write(front); err != nil {
		return err
	}
	summed.sum = 0
	if err := emit(summed, body); err != nil {
		return err
	}
	_, err := summed.Write(wire.AppendChecksum(nil, summed.sum))
	return err
}

type summingWriter struct {
	w   io.Writer
	sum uint32
}

func (s *summingWriter) Write(p []byte) (int, error) {
	s.sum = wire.Checksum(s.sum, p)
	n, err := s.w.Write(p)
	if err == nil && n < len(p) {
		err = io.ErrShortWrite
	}
	return n, err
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
		return cmp.Or(limits.CheckEntities(f.Len()), limits.CheckIndex(highest))
	}
	return limits.CheckIndex(highest)
}

// chunk is a part of the body: bytes, or a column that is yet to be encoded.
type chunk struct {
	data   []byte
	packed *codec.Packed
}

func size(chunks []chunk) (n uint64) {
	for _, c := range chunks {
		if n += uint64(len(c.data)); c.packed != nil {
			n += c.packed.Size()
		}
	}
	return n
}

// emit writes the chunks through a buffer that fits the processor's cache.
func emit(w io.Writer, chunks []chunk) error {
	buffered := bufio.NewWriterSize(w, int(min(size(chunks), blockSize)))
	for _, c := range chunks {
		_, err := buffered.Write(c.data)
		if err == nil && c.packed != nil {
			err = c.packed.Emit(buffered)
		}
		if err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func deflate(chunks []chunk) []chunk {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed) // the level is valid, and a Buffer never fails
	_ = emit(w, chunks)
	_ = w.Close()
	return []chunk{{data: wire.AppendHead(nil, wire.Bytes, uint64(out.Len()))}, {data: out.Bytes()}}
}
