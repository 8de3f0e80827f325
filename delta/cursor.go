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
}

// IsZero reports whether c stands before everything.
func (c Cursor) IsZero() bool { return c == Cursor{} }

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

// MarshalCBOR returns an array of four unsigned integers, in at most 37 bytes.
func (c Cursor) MarshalCBOR() ([]byte, error) {
	return cbormode.Marshal([]uint64{c.run, c.epoch, c.stream, c.seq})
}

// UnmarshalCBOR reads what [Cursor.MarshalCBOR] writes, or returns [ErrCorrupt].
func (c *Cursor) UnmarshalCBOR(data []byte) error {
	var items []uint64
	if err := cbormode.Unmarshal(data, &items); err != nil {
		return fmt.Errorf("delta: not a cursor: %w", err)
	}
	if len(items) != 4 {
		return failf(ErrCorrupt, "not a cursor: it has %d items", len(items))
	}
	read := Cursor{run: items[0], epoch: items[1], stream: items[2], seq: items[3]}
	if !read.IsZero() && (read.run == 0 || read.seq == 0) {
		return failf(ErrCorrupt, "not a cursor: no source has issued it")
	}
	*c = read
	return nil
}
