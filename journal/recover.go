package journal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/orrery/orrery/snapshot"
)

// Recovery is what a journal found when it was opened.
type Recovery struct {
	Found bool   // the storage held a world, and the group is now that world
	Tick  uint64 // of that world
	Torn  bool   // a write had been broken off, and what it held was never durable
	// Damage is what recovery worked around: a snapshot in whose place it replayed the
	// generation before, or with [Config.Salvage] an entry at which it stopped.
	Damage error
}

// recoverWorld loads the newest world, and returns the snapshot that it started from.
func (j *Journal) recoverWorld(ctx context.Context, storage Storage, generations []uint64) (base, error) {
	switch {
	case j.record.Replica:
		return base{}, errReplica
	case len(generations) == 0:
		return base{}, nil
	case j.config.Replace: // the newest generation may have no snapshot
		return base{generation: generations[max(len(generations)-2, 0)]}, nil
	}
	r := replay{storage, j.currentSchema(), j.config.Limits, j.config.Load}
	var passedOver error
	for _, first := range slices.Backward(generations) {
		result, err := r.fold(ctx, first, generations[len(generations)-1])
		switch {
		case errors.Is(err, errNoBase) && errors.Is(err, fs.ErrNotExist): // it was yet to be written
			continue
		case errors.Is(err, errNoBase):
			passedOver = errors.Join(passedOver, err)
			continue
		case errors.Is(err, ErrDamaged) && !j.config.Salvage:
			return base{}, errors.Join(passedOver, fmt.Errorf("%w; restore a backup, or set Config.Salvage to go on from that tick", err))
		case result.snapshot == nil:
			return base{}, errors.Join(passedOver, err)
		}
		return base{generation: first}, j.load(result, errors.Join(passedOver, err))
	}
	if passedOver != nil {
		return base{}, passedOver
	}
	return base{generation: generations[len(generations)-1]}, expectNoEntries(ctx, storage, generations)
}

func (j *Journal) load(result folding, damage error) error {
	if err := snapshot.Load(bytes.NewReader(result.snapshot), j.group, j.config.Limits, snapshot.Exact()); err != nil {
		return err
	}
	j.recovery = Recovery{Found: true, Tick: j.record.Tick, Torn: result.torn, Damage: public(damage)}
	j.epoch = j.record.Timeline.Epoch()
	j.queue.latest.tick = j.record.Tick // no other goroutine has the queue yet
	j.queue.durable = j.queue.latest
	return nil
}

// expectNoEntries tells a first snapshot that was never written from one that was lost.
func expectNoEntries(ctx context.Context, storage Storage, generations []uint64) error {
	for _, generation := range generations {
		for _, err := range storage.Entries(ctx, generation) {
			if err != nil && !isDamage(err) {
				return err
			}
			return fmt.Errorf("%w: generation %d has a log, and no snapshot is left for it to follow", ErrDamaged, generation)
		}
	}
	return nil
}
