package inspect

import (
	"slices"
	"time"

	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

const (
	// lease is how long the diary goes on after it was last needed.
	lease = 10 * time.Second
	// earlierEntries is how many entries the diary keeps from before the last tick.
	earlierEntries = 10_000
)

// diary is the inspector's own structural log, of all worlds in one order and with the
// system behind each entry. Starting the game's logs would cost it for good; this one
// ends when nobody reads it.
type diary struct {
	tracer    *tracer
	recording bool
	ends      time.Time
	since     uint64       // the first tick of which it has every entry
	moment    store.Moment // when it last looked for a jump
	entries   []diaryEntry
	sequence  uint64
	sequences map[*store.World]uint64 // as each of the game's own logs would count, nil for the group's
}

type diaryEntry struct {
	member.Entry
	world      *store.World
	ofItsWorld uint64 // its sequence in that world's log
	system     string
}

// renew starts the diary, or lets it go on for another lease.
func (d *diary) renew() {
	d.ends = time.Now().Add(lease)
	if d.recording {
		d.noticeJump()
		return
	}
	g := d.tracer.group
	d.moment = g.Timeline.Now()
	d.recording, d.since, d.sequences = true, g.Tick, map[*store.World]uint64{}
	g.Observe(d)
	d.tracer.attach()
}

// noticeJump follows the game back to an earlier tick, and drops the entries of another
// epoch, whose handles now name other entities.
func (d *diary) noticeJump() {
	g := d.tracer.group
	now := g.Timeline.Now()
	switch {
	case !now.SameEpoch(d.moment):
		d.since, d.entries = g.Tick, nil
	case !now.SameBranch(d.moment):
		d.since = min(d.since, g.Tick)
	}
	d.moment = now
}

func (d *diary) expire() {
	if d.recording && time.Now().After(d.ends) {
		d.tracer.group.Unobserve(d)
		*d = diary{tracer: d.tracer}
	}
}

func (d *diary) Observe(c store.Change) {
	if c.Kind == store.Assigned {
		return
	}
	d.noticeJump()
	g := d.tracer.group
	d.sequence++
	d.sequences[c.World]++
	entry := member.Entry{Sequence: d.sequence, Tick: g.Tick, Phase: phaseOf(g), Change: member.Change(c.Kind), Entity: c.Entity}
	switch {
	case c.Component != nil:
		entry.Name = c.Component.Name
	case c.Tag != nil:
		entry.Name = c.Tag.Name
	}
	if len(d.entries) >= g.LogLimit {
		d.since, d.entries = d.entries[0].Tick+1, d.entries[1:]
	}
	d.entries = append(d.entries, diaryEntry{entry, c.World, d.sequences[c.World], d.tracer.system()})
}

// trim is called as a tick ends, and keeps all of that tick.
func (d *diary) trim(tick uint64) {
	d.noticeJump()
	earlier := len(d.entries)
	for earlier > 0 && d.entries[earlier-1].Tick == tick {
		earlier--
	}
	if earlier > 2*earlierEntries {
		excess := earlier - earlierEntries
		d.since = d.entries[excess-1].Tick + 1
		d.entries = slices.Delete(d.entries, 0, excess)
	}
}

func phaseOf(g *store.Group) string {
	if g.Phase == nil {
		return ""
	}
	return g.Phase()
}
