package deltafile

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
)

// Cursor returns the place that s has reached, as a snapshot holds it.
func (s *State) Cursor() []byte {
	buf := wire.AppendArray(nil, 4)
	for _, n := range [...]uint64{s.at.Run, s.at.Epoch, s.at.Stream, s.at.To} {
		buf = wire.AppendUint(buf, n)
	}
	return buf
}

// AppendPlain appends the delta that was played last, in format 1, which needs no
// baseline. The bytes of that record must not have changed since.
func (s *State) AppendPlain(buf []byte) []byte {
	header := s.message.Header
	header.Packed = false
	return wire.Seal(s.message.AppendBody(header.Append(buf)), len(buf))
}

// File returns s as a snapshot that shares no memory which s will change. For families,
// see [savefile.File.SetEntities].
func (s *State) File(families map[string]int) (*savefile.File, error) {
	entities, err := s.Entities()
	if err != nil {
		return nil, err
	}
	f := &savefile.File{
		Tick: s.Tick, Slots: make([]entity.ID, s.Allocator.Issued), Free: slices.Clone(s.Allocator.Free),
		Resources: slices.Clone(s.Resources), Cursor: s.Cursor(), Room: codec.Allowance(s.limits.MemoryFor(false)),
	}
	return f, f.SetEntities(entities, families)
}
