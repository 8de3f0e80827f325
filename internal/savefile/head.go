package savefile

import (
	"fmt"
	"io"
	"strings"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// HeaderName is the name in the [Type] of a header.
const HeaderName = "header"

// head is what comes before the body, under a checksum of its own.
type head struct {
	size         uint64 // of the body as it is stored
	decompressed uint64 // 0 if the body is not compressed
	header       *Value
}

func (h head) append(buf []byte) []byte {
	buf = wire.AppendUint(wire.AppendText(wire.AppendMap(buf, 3), "size"), h.size)
	buf = wire.AppendUint(wire.AppendText(buf, "decompressed"), h.decompressed)
	if buf = wire.AppendText(buf, "header"); h.header == nil {
		return wire.AppendNull(buf)
	}
	return append(wire.AppendText(h.header.append(wire.AppendMap(buf, 4)), "value"), h.header.Data...)
}

// ReadHeader returns the game's header, or nil, and reads nothing after it.
func ReadHeader(r io.Reader) (*Value, error) {
	h, _, err := readHead(r)
	return h.header, err
}

// readHead also returns how many bytes it read.
func readHead(r io.Reader) (head, int, error) {
	in := source{r: r}
	in.read(uint64(len(magic)))
	if !strings.HasPrefix(magic, string(in.data)) {
		return head{}, 0, fmt.Errorf("%w: this is not an Orrery snapshot", ErrCorrupt)
	}
	version := in.head(wire.Uint)
	length := in.head(wire.Bytes)
	if length > maxHead {
		return head{}, 0, fmt.Errorf("%w: the head claims %d bytes", ErrCorrupt, length)
	}
	start := len(in.data)
	if in.read(length + wire.ChecksumSize); in.err != nil {
		return head{}, 0, in.err
	}
	front, ok := wire.Unseal(in.data)
	switch {
	case !ok || version == 0:
		return head{}, 0, errChecksum
	case version > Version:
		return head{}, 0, fmt.Errorf("%w: the file has format %d, and this program reads up to %d", ErrNewer, version, Version)
	}
	h, err := parseHead(front[start:])
	return h, len(in.data), err
}

func parseHead(data []byte) (head, error) {
	p := parser{Reader: wire.NewReader(data)}
	p.mapOf(3)
	h := head{size: p.key("size").Uint(), decompressed: p.key("decompressed").Uint()}
	if !p.key("header").Null() {
		p.mapOf(4)
		h.header = &Value{p.typeOf(), p.key("value").Item()}
	}
	return h, p.End()
}

// parser reads maps whose keys come in a fixed order.
type parser struct{ wire.Reader }

func (p *parser) mapOf(pairs int) {
	if n := p.Map(); n != pairs {
		p.Failf("a map has %d keys in place of %d", n, pairs)
	}
}

func (p *parser) key(want string) *parser {
	if got := p.Text(); string(got) != want {
		p.Failf("found the key %.40q in place of %q", got, want)
	}
	return p
}

func (p *parser) name() string { return string(p.StringBytes()) }

func (p *parser) typeOf() *Type {
	return &Type{p.key("name").name(), p.key("version").Uint(), codec.ReadShape(&p.key("shape").Reader)}
}
