package delta

import (
	"fmt"

	"github.com/orrery/orrery/internal/wire"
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
	buf := wire.AppendArray(make([]byte, 0, 37), 4)
	for _, n := range [...]uint64{c.run, c.epoch, c.stream, c.seq} {
		buf = wire.AppendUint(buf, n)
	}
	return buf, nil
}

// UnmarshalCBOR reads what [Cursor.MarshalCBOR] writes, or returns [ErrCorrupt].
func (c *Cursor) UnmarshalCBOR(data []byte) error {
	r := wire.NewReader(data)
	r.ArrayOf(4)
	read := Cursor{r.Uint(), r.Uint(), r.Uint(), r.Uint()}
	if !read.IsZero() && (read.run == 0 || read.seq == 0) {
		r.Failf("no source has issued it")
	}
	if err := r.End(); err != nil {
		return fmt.Errorf("delta: not a cursor: %w", err)
	}
	*c = read
	return nil
}
