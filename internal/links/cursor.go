package links

import (
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Count returns how many sources target has.
func (x *Index) Count(target entity.ID) int {
	x.Sync()
	return x.rosters[target].size()
}

// AppendSources appends the sources of target.
func (x *Index) AppendSources(sources []entity.ID, target entity.ID) []entity.ID {
	x.Sync()
	return x.appendSynced(sources, target)
}

func (x *Index) appendSynced(sources []entity.ID, target entity.ID) []entity.ID {
	for source := range x.Synced(target) {
		sources = append(sources, source)
	}
	return sources
}

// Synced yields the sources of target as of the last Sync. The loop must not cause another.
func (x *Index) Synced(target entity.ID) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		r := x.rosters[target]
		if r == nil {
			return
		}
		for _, entries := range r.pages {
			for _, e := range entries {
				if !yield(e.source) {
					return
				}
			}
		}
	}
}

// Sources yields the sources of target. The loop may change the group; see [cursor].
func (x *Index) Sources(target entity.ID) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) { x.Walk(target, yield) }
}

// Walk is Sources without the closure.
func (x *Index) Walk(target entity.ID, yield func(entity.ID) bool) {
	x.Sync()
	c := x.open(target)
	for x.advance(&c) && yield(c.given.source) {
		x.syncAfterVisit()
	}
}

// cursor is a place among the sources of one target. When they change it goes on after
// the entry that it gave, and it never goes beyond the one that was last at its start.
type cursor struct {
	target      entity.ID
	given, last entry
	// These hold while Index.edits is edits.
	edits uint64
	rest  []entry
	pages [][]entry
}

func (x *Index) open(target entity.ID) cursor {
	r := x.rosters[target]
	if r == nil {
		return cursor{}
	}
	return cursor{target: target, last: r.at(r.count - 1), edits: x.edits, pages: r.pages}
}

// advance reports whether there is another entry, which is then c.given.
func (x *Index) advance(c *cursor) bool {
	if c.given == c.last {
		return false
	}
	if c.edits != x.edits {
		x.reopen(c)
	}
	for len(c.rest) == 0 {
		if len(c.pages) == 0 {
			return false
		}
		c.rest, c.pages = c.pages[0], c.pages[1:]
	}
	c.given, c.rest = c.rest[0], c.rest[1:]
	return compareEntries(c.given, c.last) <= 0
}

func (x *Index) reopen(c *cursor) {
	c.edits, c.rest, c.pages = x.edits, nil, nil
	if r := x.rosters[c.target]; r != nil {
		page, at, found := r.seek(c.given)
		if found {
			at++
		}
		c.rest, c.pages = r.pages[page][at:], r.pages[page+1:]
	}
}

// syncAfterVisit follows what the body of a walk has done. It takes no lock if that was nothing.
func (x *Index) syncAfterVisit() {
	if x.version != x.group.Version || x.behind(x.component) || x.rank != nil && x.behind(x.rank) {
		x.Sync()
	}
}

func (x *Index) behind(c *store.Component) bool {
	for range c.WrittenSince(x.position) {
		return true
	}
	return false
}
