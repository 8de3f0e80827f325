package delta

import (
	"iter"

	"github.com/orrery/orrery/internal/handle"
)

// regionPages is how many pages a search for changes skips at once.
const regionPages = 64

// pages finds what changed after a capture: which pages, and in each, which tracks.
// An encoding therefore never looks at a tag or a component that is only elsewhere.
type pages struct {
	summary marks    // of any change, by index and not by slot
	regions []uint64 // the last capture that changed any page of the region
	newest  []*entry // by page: the first of its list
	touched handle.Bitmap
	latest  uint64 // the last capture that changed any index
}

// entry is one block of a track, in a list of its page that is ordered by the
// last change.
type entry struct {
	track        *track
	block        int
	latest       uint64
	newer, older *entry
}

// reach makes room for n pages.
func (p *pages) reach(n int) {
	for len(p.summary.blocks) < n {
		p.summary.grow()
	}
	p.newest = handle.Extend(p.newest, n)
	p.regions = handle.Extend(p.regions, n/regionPages+1)
}

// note records that the capture in progress changes some indices of a page.
func (p *pages) note(page uint32, changed uint64) {
	p.summary.blocks[page].pending |= changed
	p.touched.Add(page)
}

// promote puts an entry that has changed first in its list.
func (p *pages) promote(page uint32, e *entry, seq uint64) {
	e.latest = seq
	first := p.newest[page]
	if first == e {
		return
	}
	if e.newer != nil {
		e.newer.older = e.older
	}
	if e.older != nil {
		e.older.newer = e.newer
	}
	if first != nil {
		first.newer = e
	}
	e.newer, e.older = nil, first
	p.newest[page] = e
}

func (p *pages) commit(seq uint64) {
	for page := range p.touched.All() {
		p.summary.commit(int(page), seq)
		p.regions[page/regionPages] = seq
		p.latest = seq
	}
	p.touched.Clear()
}

// changedSince yields, in order, the pages that changed after a capture.
func (p *pages) changedSince(seq uint64) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for region, latest := range p.regions {
			if latest <= seq {
				continue
			}
			end := min((region+1)*regionPages, len(p.summary.blocks))
			for page := region * regionPages; page < end; page++ {
				if p.summary.blocks[page].at > seq && !yield(uint32(page)) {
					return
				}
			}
		}
	}
}

// entriesOf yields the blocks that may hold something that a pick sends.
func (p *pages) entriesOf(pick *pick) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for e := p.newest[pick.page]; e != nil && (e.latest > pick.since || pick.whole != 0); e = e.older {
			if !yield(e) {
				return
			}
		}
	}
}
