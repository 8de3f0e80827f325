package delta

import (
	"fmt"

	"github.com/orrery/orrery/internal/cbormode"
)

// Cursor names one capture of one source, as seen through one view or budget.
// It is comparable. The zero value stands before everything.
type Cursor struct {
	run    uint64 // drawn at random for each source
	epoch  uint64 // counts the source's loads
	stream uint64 // 0 for the source itself
	seq    uint64 // counts the source's captures, across epochs

	packing packing
	prior   uint64 // if packed: where the delta that ended here began, or 0
}

// packing is what a cursor says about format 2.
type packing uint8

const (
	plain  packing = iota
	asking         // the replica reads format 2, but has no baselines
	packed         // it has them, up to this cursor
)

// WithFormat returns c as a request for deltas of a format: 1, which is the default,
// or 2. Format 2 is far smaller, as it sends differences from what the replica has.
//
// It starts with a whole state, and the cursors that follow ask for it by
// themselves. Any other cursor is still answered in format 1, as its replica has no
// baselines. Only a cursor of format 1 can be read by the first release.
func (c Cursor) WithFormat(format int) Cursor {
	switch format {
	case 1:
		c.packing, c.prior = plain, 0
	case 2:
		c.packing = max(c.packing, asking)
	default:
		mistake("there is no format %d; pass 1 or 2", format)
	}
	return c
}

// IsZero reports whether c stands before everything.
func (c Cursor) IsZero() bool { return c.WithFormat(1) == Cursor{} }

// Before reports whether c names an earlier capture than d, through whichever
// views. Cursors of different sources have no order.
func (c Cursor) Before(d Cursor) bool { return c.seq < d.seq && (c.run == d.run || c.IsZero()) }

// String returns a form for logs, such as "9f3a51c2.0.7@1042".
func (c Cursor) String() string {
	if c.IsZero() {
		return "zero"
	}
	return fmt.Sprintf("%08x.%d.%d@%d", c.run>>32, c.epoch, c.stream, c.seq)
}

// MarshalCBOR returns an array of four unsigned integers, in at most 37 bytes. A
// cursor of format 2 has a fifth.
func (c Cursor) MarshalCBOR() ([]byte, error) {
	items := []uint64{c.run, c.epoch, c.stream, c.seq}
	switch c.packing {
	case asking:
		items = append(items, 0)
	case packed:
		items = append(items, c.prior+1)
	}
	return cbormode.Marshal(items)
}

// UnmarshalCBOR reads what [Cursor.MarshalCBOR] writes, or returns [ErrCorrupt].
func (c *Cursor) UnmarshalCBOR(data []byte) error {
	var items []uint64
	if err := cbormode.Unmarshal(data, &items); err != nil {
		return fmt.Errorf("delta: not a cursor: %w", err)
	}
	if len(items) != 4 && len(items) != 5 {
		return failf(ErrCorrupt, "not a cursor: it has %d items", len(items))
	}
	read := Cursor{run: items[0], epoch: items[1], stream: items[2], seq: items[3]}
	if len(items) == 5 {
		read.packing = asking
		if items[4] > 0 {
			read.packing, read.prior = packed, items[4]-1
		}
	}
	if (!read.IsZero() || read.packing == packed) && (read.run == 0 || read.seq == 0 || read.prior > read.seq) {
		return failf(ErrCorrupt, "not a cursor: no source has issued it")
	}
	*c = read
	return nil
}
