package baseline

import (
	"sync/atomic"

	"github.com/orrery/orrery/internal/patch"
	"github.com/orrery/orrery/internal/wire"
)

// sharedPatch is the size of a value from which its patch is made once for all clients.
const sharedPatch = 512

// Version is what one byte string was from a capture on. It never changes.
type Version struct {
	Data     []byte
	Checksum uint32

	seq   uint64
	older *Version
	patch atomic.Pointer[madePatch]
}

// madePatch leads from the version that holds it to that of a later capture.
type madePatch struct {
	to   uint64
	data []byte
}

// Succeed returns the version that follows v, which may be nil, and takes data over.
func (h *History) Succeed(v *Version, data []byte) *Version {
	next := &Version{Data: data, Checksum: wire.Checksum(0, data), seq: h.Latest()}
	h.held += versionSize + int64(len(data))
	if v != nil {
		h.held -= versionSize + int64(len(v.Data))
	}
	if v != nil && len(h.layers) > 0 {
		l := &h.layers[len(h.layers)-1]
		next.older = v
		l.versions = append(l.versions, next)
		l.bytes += cap(v.Data)
	}
	return next
}

// At returns the version at a capture that is not before the floor, or nil if it
// had none. The receiver may be nil.
func (v *Version) At(seq uint64) *Version {
	for v != nil && v.seq > seq {
		v = v.older
	}
	return v
}

// AppendPatch appends a patch that makes v of an earlier version.
func (v *Version) AppendPatch(buf []byte, from *Version, d *patch.Differ) []byte {
	if made := from.patch.Load(); made != nil && made.to == v.seq {
		return append(buf, made.data...)
	}
	start := len(buf)
	buf = d.Append(buf, from.Data, v.Data)
	if len(v.Data) >= sharedPatch && len(buf)-start < len(v.Data)/4 {
		from.patch.Store(&madePatch{v.seq, append([]byte(nil), buf[start:]...)})
	}
	return buf
}

// String returns where the table keeps the present version of a byte string. The
// page must be open.
func (t *Table) String(index uint32, column int) **Version {
	return &t.versions[int(t.places[index/64]-1)*t.strings+column][index%64]
}
