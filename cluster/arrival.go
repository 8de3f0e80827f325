package cluster

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
)

// receipts has the verdicts on the parcels that one zone may still send again.
type receipts struct {
	From     string
	Floor    uint64
	Refusals map[uint64]string // by Number; empty for one that was taken
}

// judge imports a parcel or refuses it, unless it has come before.
func (c *courier) judge(asked request[parcel]) {
	p := asked.message
	e, known := c.receipts.First(p.From)
	if !known {
		e = c.group.Spawn(receipts{From: p.From})
	}
	past, _ := group.Get[receipts](c.group, e)
	refusal, judged := past.Refusals[p.Number]
	switch {
	case judged:
	case p.Number < past.Floor:
		// Only a copy that was long under way comes so late, and nobody waits for its
		// answer; or the sender has gone back to before a hand-over that it had ended.
		refusal = "it was handed over or refused before the sender went back in time"
	default:
		if err := c.admit(p); err != nil {
			refusal = err.Error()
		}
		group.Mut[receipts](c.group, e).add(p, refusal)
	}
	c.onceDurable(func() { c.desk.reply(asked.reply, encode(verdict{refusal})) })
}

func (r *receipts) add(p parcel, refusal string) {
	if r.Refusals == nil {
		r.Refusals = map[uint64]string{}
	}
	r.Refusals[p.Number] = refusal
	if p.Floor > r.Floor {
		r.Floor = p.Floor
		maps.DeleteFunc(r.Refusals, func(number uint64, _ string) bool { return number < r.Floor })
	}
}

func (c *courier) admit(p parcel) error {
	root, err := c.unpack(p, snapshot.ImportOptions{})
	if err != nil {
		return err
	}
	c.books.forgetForwarding(p.Player)
	c.books.news = true
	c.meters.arrived.Inc()
	events.Send(c.group, Arrived{root, p.From, p.Player})
	return nil
}

// unpack spawns a parcel's entities, or returns an error and changes nothing.
func (c *courier) unpack(p parcel, options snapshot.ImportOptions) (root entity.ID, err error) {
	config := c.config.Journal
	prefab, err := snapshot.LoadPrefab(bytes.NewReader(p.Prefab), c.group, append(slices.Clip(config.Load), config.Limits)...)
	if err != nil {
		return root, err
	}
	if prefab.Len() == 0 {
		return root, errors.New("the parcel has no entity")
	}
	instance, err := prefab.ImportWith(c.group, options)
	if err != nil {
		return root, err
	}
	return instance.Roots()[0], nil
}
