package snapshot

import (
	"io"

	"github.com/orrery/orrery/internal/statehash"
)

// Hash returns what [Hash] gave when the checkpoint of a tick was taken, or
// [ErrNoCheckpoint]. Peers that predict compare it once the tick is confirmed. It
// leaves the group alone.
func (c *Checkpoints) Hash(tick uint64) (uint64, error) {
	i, err := c.find(tick)
	if err != nil {
		return 0, err
	}
	sum, err := statehash.Of(c.images[i].View(c.group))
	return sum, public(explainSaving(err))
}

// Save writes what [Save] wrote when the checkpoint of a tick was taken, or returns
// [ErrNoCheckpoint]. It leaves the group alone. Package snapshot/diff compares the
// result with that of a peer.
func (c *Checkpoints) Save(w io.Writer, tick uint64, opts ...SaveOption) error {
	i, err := c.find(tick)
	if err != nil {
		return err
	}
	s, err := captureView(c.images[i].View(c.group))
	if err == nil {
		err = s.write(w, newSaveConfig(opts))
	}
	return public(err)
}
