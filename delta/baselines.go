package delta

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/deltafile"
)

// oldestBaseline is how many captures back a difference can reach.
const oldestBaseline = 256

// Baselines sets the most memory that a source takes for the earlier values that
// format 2 sends differences from. The default is 64 MiB, and the most 1 GiB. It
// takes more than a sixteenth of that only as far as its clients lag. What has no
// baseline left is sent in full.
func Baselines(bytes int) SourceOption {
	if bytes < 0 || bytes > baseline.MostBytes {
		mistake("Baselines(%d) is out of range; pass 0 to 1 GiB", bytes)
	}
	return SourceOption{func(s *Source) { s.baselineBytes = bytes }}
}

// baselines is what a source keeps for format 2 in one epoch, from the first time
// that it is asked for it: one history for all clients.
type baselines struct {
	lock    sync.Mutex
	history *baseline.History
	resumed uint64 // the capture at which a recording turned to format 2, or 0

	wanted  atomic.Uint64 // the greatest age of a baseline that was asked for in this period
	earlier uint64        // and in the one before
	changed []uint64      // scratch memory: the slots of a block, for each field
}

// unsent is the rows of a track that a recording has only in its snapshot, where
// they are no baseline. The first record that has one makes it so.
type unsent struct {
	rows []uint64 // by block
	sent marks
}

// before returns the slots of a block that no record had by a capture.
func (u *unsent) before(block int, seq uint64) uint64 {
	if block >= len(u.rows) {
		return 0
	}
	return u.rows[block] | u.sent.since(block, seq, ^uint64(0))
}

func (u *unsent) send(block int, slots, seq uint64) {
	if block < len(u.rows) {
		u.sent.blocks[block].pending = u.rows[block] & slots
		u.rows[block] &^= u.sent.commit(block, seq)
	}
}

// baselineHistory returns the baselines, which start with the last capture if there are none.
func (s *Source) baselineHistory() *baseline.History {
	b := s.baselines
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.history != nil {
		return b.history
	}
	b.history = baseline.New(s.now.seq)
	b.addComponents(s)
	for _, t := range s.components {
		for page := range uint32(len(t.blockOf)) {
			if block := t.block(page); block >= 0 {
				b.record(t, page, block, 0)
			}
		}
	}
	for _, r := range s.resources {
		r.version = b.history.Succeed(nil, slices.Clone(r.Value))
	}
	return b.history
}

// resume lets the deltas of a recording be of format 2 from the last capture on,
// though its reader has no baselines yet.
func (s *Source) resume() {
	s.baselineHistory()
	s.baselines.resumed = s.now.seq
	for _, t := range s.components {
		t.unsent.rows = slices.Clone(t.present)
		for range t.present {
			t.unsent.sent.grow()
		}
	}
	for _, r := range s.resources {
		r.version = nil
	}
}

func (b *baselines) addComponents(s *Source) {
	for number, t := range s.components {
		if t.packed == nil {
			t.packed = deltafile.NewComponent(b.history, uint64(number), t.Type, describe(t.component.Definition, s.recording))
		}
	}
}

// capture adds the last capture to the history, if there is one.
func (b *baselines) capture(s *Source) {
	if b.history == nil {
		return
	}
	seq := s.now.seq
	b.history.Begin(seq)
	b.addComponents(s)
	for page := range s.pages.changedSince(seq - 1) {
		for e := s.pages.newest[page]; e != nil && e.latest == seq; e = e.older {
			if e.track.packed != nil {
				b.record(e.track, page, e.block, seq-1)
			}
		}
	}
	for _, r := range s.resources {
		if r.changed == seq {
			r.version = b.history.Succeed(r.version, slices.Clone(r.Value))
		}
	}
	b.history.End(s.baselineBytes)
	b.forgetUnwanted(seq, s.baselineBytes/16)
}

// forgetUnwanted keeps half as much again as clients have lately needed, or all
// that fits in a small part of the limit.
func (b *baselines) forgetUnwanted(seq uint64, freeBytes int) {
	if seq%oldestBaseline == 0 {
		b.earlier = b.wanted.Swap(0)
	}
	h, wanted := b.history, max(b.wanted.Load(), b.earlier)
	for h.Captures() > oldestBaseline || h.Bytes() > freeBytes && uint64(h.Captures()) > wanted+wanted/2+2 {
		h.ForgetOldest()
	}
}

// want notes that a delta could have used a baseline of some age.
func (b *baselines) want(age uint64) {
	for old := b.wanted.Load(); age > old && age <= oldestBaseline; old = b.wanted.Load() {
		b.wanted.CompareAndSwap(old, age)
	}
}

// record copies what changed in one block after a capture, or with 0 all that it holds.
func (b *baselines) record(t *track, page uint32, block int, since uint64) {
	c, present := t.packed, t.present[block]
	flipped := present
	if since > 0 {
		flipped = t.presence.since(block, since, ^uint64(0))
	}
	if gone := flipped &^ present; gone != 0 {
		c.ClearStrings(b.history, deltafile.Rows{{Page: page, Bits: gone}})
	}
	c.Open(page)
	changed := uint64(0)
	b.changed = b.changed[:0]
	for k := range t.fields {
		slots := flipped&present | t.fields[k].since(block, since, present)
		b.changed = append(b.changed, slots)
		changed |= slots
	}
	var rows []uint32
	slab := -1
	for k, slots := range b.changed {
		f, packed := &t.fields[k], &c.Fields[k]
		switch {
		case slots == 0:
		case packed.Numbers == 0:
			for bit := range deltafile.Bits(slots) {
				v := c.String(page*64+uint32(bit), packed.Column)
				*v = b.history.Succeed(*v, packed.StringOf(f.value(block*64+bit)))
			}
		default:
			if packed.Slab != slab {
				slab = packed.Slab
				rows = c.Edit(page, slab, changedInSlab(c.Fields[k:], b.changed[k:]))
			}
			packed.Load(rows, f.values[block*64*int(f.Size):], slots)
		}
	}
	t.unsent.send(block, changed|flipped&present, since+1)
}

// changedInSlab returns the slots in which any field changed that shares a slab with the first.
func changedInSlab(fields []deltafile.Field, changed []uint64) (slots uint64) {
	for k := range fields {
		if fields[k].Numbers == 0 {
			continue
		}
		if fields[k].Slab != fields[0].Slab {
			break
		}
		slots |= changed[k]
	}
	return slots
}
