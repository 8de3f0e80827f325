package delta

import (
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/wire"
)

// appendPacked appends the planned delta in format 2.
func (e *encoder) appendPacked(buf []byte, s *Source, h deltafile.Header) []byte {
	start := len(buf)
	described := h.From == 0 || s.recording
	e.packer.Start(e.history, h.To)
	buf = e.appendEntities(h.Append(buf), s)
	buf = wire.AppendArray(buf, len(e.components))
	for _, c := range e.components {
		buf = e.packer.AppendComponent(buf, c.packed, &c.Changes, described)
	}
	e.costs = append(e.costs, e.packer.Costs...)
	buf = e.appendTags(buf)
	buf = wire.AppendArray(buf, len(e.resources))
	for _, r := range e.resources {
		before := len(buf)
		buf = e.packer.AppendResource(buf, r.number, r.Resource, r.version, e.usable(h.From), described)
		e.noteCost(r.label, "", len(buf)-before)
	}
	return wire.Seal(e.packer.AppendCheck(buf), start)
}

// usable returns a capture if the history still has it, and otherwise 0.
func (e *encoder) usable(seq uint64) uint64 {
	if seq != 0 {
		e.oldest = min(e.oldest, seq)
	}
	if seq < e.history.Floor() {
		return 0
	}
	return seq
}

// addByBaseline adds some slots of a pick to a section, in parts that each have one
// baseline. Those of fresh have none.
func (e *encoder) addByBaseline(c *section, block int, p *pick, slots, fresh, allFields uint64) {
	b := deltafile.Baseline{Base: e.usable(p.since), Prior: e.usable(p.prior)}
	fresh = slots & (fresh | c.unsent.before(block, p.since))
	if b.Base == 0 {
		fresh = slots
	}
	young := slots &^ fresh
	if b.Prior != 0 && young != 0 {
		young &= p.young | c.presence.since(block, p.prior, young) | c.unsent.before(block, p.prior)
	}
	for slots != 0 {
		alike, baseline := slots&^fresh&^young, b
		switch first := slots & -slots; {
		case fresh&first != 0:
			alike, baseline = fresh, deltafile.Baseline{}
		case young&first != 0:
			alike, baseline.Prior = young, 0
		}
		run := leading(slots, alike)
		c.addPart(deltafile.Part{Page: p.page, Slots: run, Baseline: baseline}, block, p.since, allFields)
		slots &^= run
	}
}

// leading returns the bits of a mask that are below the first that is not of some kind.
func leading(mask, kind uint64) uint64 {
	others := mask &^ kind
	return mask & (others&-others - 1)
}
