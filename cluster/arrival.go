package cluster

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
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
	if p.From == "" || p.To != c.name {
		c.log.Warn("a foreign parcel is ignored", "from", p.From, "to", p.To)
		return
	}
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
	c.answerOnceDurable(parcelID{p.From, p.Number}, asked.reply, verdict{refusal})
}

type parcelID struct {
	from   string
	number uint64
}

// answerOnceDurable answers only the latest request, as the sender has given up the
// others. So a zone that is paused holds no more for a parcel that comes each second.
func (c *courier) answerOnceDurable(id parcelID, reply string, answer verdict) {
	_, waiting := c.askers[id]
	c.askers[id] = reply
	if waiting {
		return
	}
	c.onceDurable(func() {
		c.desk.reply(c.askers[id], encode(answer))
		delete(c.askers, id)
	})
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
	arrived, err := c.unpack(p, snapshot.ImportOptions{})
	if err != nil {
		return err
	}
	if zone, _ := c.books.whereIs(p.Player); zone != "" { // it may be back before this zone has its verdict
		c.dismiss(p.Player, zone)
	}
	c.books.forgetForwarding(p.Player)
	c.books.news = true
	c.meters.arrived.Inc()
	announce(c.group, Arrived{arrived[p.Root], p.From, p.Player})
	return nil
}

// unpack spawns a parcel's entities and returns them in order, or returns an error and changes nothing.
func (c *courier) unpack(p parcel, options snapshot.ImportOptions) ([]entity.ID, error) {
	config := c.config.Journal
	prefab, err := snapshot.LoadPrefab(bytes.NewReader(p.Prefab), c.group, append(slices.Clip(config.Load), config.Limits)...)
	if err != nil {
		return nil, err
	}
	if p.Root < 0 || p.Root >= prefab.Len() {
		return nil, errors.New("the parcel lacks the entity that was moved")
	}
	instance, err := prefab.ImportWith(c.group, options)
	return instance.Entities, err
}
