package delta

import (
	"sync"

	"github.com/orrery/orrery/internal/deltafile"
)

// packedPlan returns the planned delta for format 2, in the encoder's memory.
func (e *encoder) packedPlan(s *Source) *deltafile.Plan {
	p := &e.packed
	p.Header, p.History, p.Described = e.header, e.history, e.header.From == 0 || s.recording
	p.Gone, p.Whole, p.Generations = e.gone, e.whole, e.generations
	p.Components, p.Tags, p.Resources = p.Components[:0], p.Tags[:0], p.Resources[:0]
	for _, c := range e.components {
		p.Components = append(p.Components, deltafile.PlannedComponent{Component: c.packed, Changes: c.Changes})
	}
	for _, c := range e.tags {
		p.Tags = append(p.Tags, deltafile.Section{Type: c.Type, Removed: c.Removed, Set: c.Set})
	}
	for _, r := range e.resources {
		p.Resources = append(p.Resources, deltafile.PlannedResource{
			Resource: r.Resource, Label: r.label, Number: r.number, Version: r.version, Base: e.usable(p.From),
		})
	}
	return p
}

// dropPackedPlan keeps an idle encoder from holding the baselines of an earlier epoch.
func (e *encoder) dropPackedPlan() {
	clear(e.packed.Components)
	clear(e.packed.Resources)
	e.history, e.packed.History = nil, nil
}

// freeze returns a function that writes the planned whole state in format 2, once,
// on any goroutine and whatever has become of the source.
func (e *encoder) freeze(s *Source) func() written {
	s.baselines.lock.Lock()
	defer s.baselines.lock.Unlock()
	plan := e.packedPlan(s).Frozen()
	e.generations = nil // the plan has taken them over
	e.dropPackedPlan()
	return sync.OnceValue(func() written {
		var packer deltafile.Packer
		data := packer.Append(nil, plan)
		return written{data, packer.Costs}
	})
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
