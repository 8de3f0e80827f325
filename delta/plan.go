package delta

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
)

// span is what is known of a replica's past, in numbers of captures.
type span struct {
	since uint64 // it has some entities as of this capture or later
	prior uint64 // it had them as of this earlier one too; or 0
}

// pick is some entities of one page, for a delta to bring up to date.
type pick struct {
	span
	page    uint32
	visible uint64
	whole   uint64 // those of visible that the replica may not have at all
	young   uint64 // those that it may not have had at prior
	owned   uint64
	gone    uint64 // indices at which it may have an entity that it should not
}

// narrow leaves only some indices of the pick's page.
func (p *pick) narrow(mask uint64) {
	p.visible &= mask
	p.whole &= mask
	p.owned &= mask
	p.gone &= mask
}

// encoder writes the delta for a list of picks in rising order: it plans what the
// delta holds, and then appends that in some format. All its fields are scratch memory.
type encoder struct {
	picks []pick

	header      deltafile.Header
	gone, whole deltafile.Rows
	generations []uint32   // of whole
	components  []*section // ordered by name
	tags        []*section // ordered by name
	resources   []*resourceCopy

	sections []*section // by track number; nil until it is first needed
	floats   []byte
	buf      []byte // a delta that is to be copied
	costs    []deltafile.Cost
	queue    queue

	history *baseline.History // nil for format 1
	oldest  uint64            // the earliest baseline that the delta wants
	packed  deltafile.Plan
	packer  deltafile.Packer
}

// section is what a delta holds of one track.
type section struct {
	*track // nil if the delta holds nothing of it
	deltafile.Changes
}

// addPart adds some slots, with the fields that changed after a capture, or with all.
func (c *section) addPart(part deltafile.Part, block int, since, allFields uint64) {
	c.Parts = append(c.Parts, part)
	allFields &= part.Slots
	for k := range c.fields {
		c.Masks = append(c.Masks, allFields|c.fields[k].since(block, since, part.Slots&^allFields))
	}
}

func (c *section) clear() {
	*c = section{Changes: deltafile.Changes{Removed: c.Removed[:0], Set: c.Set[:0], Parts: c.Parts[:0], Masks: c.Masks[:0]}}
}

func (c *section) mask(part, field int) uint64 { return c.Masks[part*len(c.fields)+field] }

// encoders lends out encoders, so that their memory follows the number of
// goroutines and not that of clients.
type encoders struct {
	lock sync.Mutex
	idle []*encoder
}

func (p *encoders) borrow() *encoder {
	p.lock.Lock()
	defer p.lock.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return &encoder{}
	}
	e := p.idle[last]
	p.idle = p.idle[:last]
	return e
}

func (p *encoders) giveBack(e *encoder) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.idle = append(p.idle, e)
}

// plan works out the delta for the picks, and returns the cursor at its end.
func (e *encoder) plan(v *View, stream uint64, from Cursor) (next Cursor) {
	s, h := v.source, &e.header
	*h = deltafile.Header{Run: s.now.run, Epoch: s.now.epoch, Stream: stream, From: from.seq, To: s.now.seq, Tick: s.tick}
	next = s.cursor(stream, s.now.seq)
	e.history, e.oldest = nil, h.To
	if from.packing == packed {
		e.history = s.baselineHistory()
		h.Packed, h.Prior, h.Horizon = true, e.usable(from.prior), max(e.history.Floor(), from.prior)
		next.packing, next.prior = packed, from.seq
	}
	e.planContents(v, from.seq)
	return next
}

// write appends the planned delta.
func (e *encoder) write(buf []byte, s *Source) []byte {
	if !e.header.Packed {
		return e.appendPlain(buf, s)
	}
	buf = e.packer.Append(buf, e.packedPlan(s))
	e.costs = append(e.costs, e.packer.Costs...)
	s.baselines.want(e.header.To - e.oldest)
	e.dropPackedPlan()
	return buf
}

func (e *encoder) planContents(v *View, from uint64) {
	s := v.source
	e.forget()
	for i := range e.picks {
		p := &e.picks[i]
		e.gone = e.gone.With(p.page, p.gone)
		e.whole = e.whole.With(p.page, p.whole)
		for entry := range s.pages.entriesOf(p) {
			if access := v.accessTo(entry.track); access != Hidden {
				e.planBlock(entry, p, access, s.recording)
			}
		}
	}
	e.generations = s.appendGenerations(e.generations[:0], e.whole)
	byName := func(a, b *section) int { return bytes.Compare(a.Name, b.Name) }
	slices.SortFunc(e.components, byName)
	slices.SortFunc(e.tags, byName)
	for _, r := range s.resources {
		if r.changed > from && (from > 0 || len(r.Value) > 0) {
			e.resources = append(e.resources, r)
		}
	}
}

// leaveOutUnknown takes out of the plan the types that a replica of an earlier build lacks.
func (e *encoder) leaveOutUnknown(knows func(store.Role, string) bool) {
	e.resources = slices.DeleteFunc(e.resources, func(r *resourceCopy) bool { return !knows(store.AsResource, r.label) })
	e.components = slices.DeleteFunc(e.components, func(c *section) bool {
		unknown := !knows(store.AsComponent, c.component.Name)
		if unknown {
			c.clear()
		}
		return unknown
	})
}

// forget empties the plan.
func (e *encoder) forget() {
	for _, sections := range [...][]*section{e.components, e.tags} {
		for _, c := range sections {
			c.clear()
		}
	}
	e.gone, e.whole, e.costs = e.gone[:0], e.whole[:0], e.costs[:0]
	e.components, e.tags, e.resources = e.components[:0], e.tags[:0], e.resources[:0]
}

// planBlock adds what a pick sends of one block.
func (e *encoder) planBlock(entry *entry, p *pick, access Access, allFields bool) {
	t, block := entry.track, entry.block
	removed, full, held := t.changes(block, p, access)
	slots := full
	for k := 0; k < len(t.fields) && slots != held; k++ {
		slots |= t.fields[k].since(block, p.since, held&^slots)
	}
	if removed|slots == 0 {
		return
	}
	c := e.sectionOf(t)
	c.Removed = c.Removed.With(p.page, removed)
	if slots == 0 {
		return
	}
	c.Set = c.Set.With(p.page, slots)
	complete := full
	if allFields {
		complete = slots
	}
	switch {
	case len(t.fields) == 0:
	case e.history == nil:
		c.addPart(deltafile.Part{Page: p.page, Slots: slots}, block, p.since, complete)
	default:
		e.addByBaseline(c, block, p, slots, full, complete)
	}
}

func (e *encoder) sectionOf(t *track) *section {
	if t.number >= len(e.sections) {
		e.sections = extended(e.sections, t.number+1-len(e.sections))
	}
	if e.sections[t.number] == nil {
		e.sections[t.number] = &section{}
	}
	c := e.sections[t.number]
	if c.track != nil {
		return c
	}
	c.track = t
	if t.component == nil {
		e.tags = append(e.tags, c)
	} else {
		e.components = append(e.components, c)
	}
	return c
}

// changedIn returns which of a pick's indices a delta would name.
func (v *View) changedIn(p *pick) uint64 {
	if len(v.access) == 0 {
		return p.whole | p.gone | v.source.pages.summary.since(int(p.page), p.since, p.visible&^p.whole)
	}
	changed, _ := v.measure(p)
	return changed
}

// measure returns which of a pick's indices a delta would name, and about how
// many bytes they would take in format 1, which is at least one for each.
func (v *View) measure(p *pick) (changed uint64, size int) {
	changed = p.whole | p.gone
	for entry := range v.source.pages.entriesOf(p) {
		t, block := entry.track, entry.block
		access := v.accessTo(t)
		if access == Hidden {
			continue
		}
		removed, full, held := t.changes(block, p, access)
		changed |= removed | full
		for k := range t.fields {
			slots := full | t.fields[k].since(block, p.since, held&^full)
			changed |= slots
			size += t.fields[k].sizeOf(block, slots)
		}
	}
	return changed, size + bits.OnesCount64(changed)
}
