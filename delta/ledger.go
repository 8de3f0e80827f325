package delta

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"sort"
)

// keptDebts is how many debts a region that has none may keep memory for.
const keptDebts = 16

// ledger lists the indices at which a budget's client is not known to be up to
// date. Neighbours with the same past share a debt, so a backlog of a million
// entities is some 16,000 debts.
type ledger struct {
	regions  [][]debt // each for regionPages pages, ordered by page
	entities int
	byKnown  []tally // ordered by capture; none has 0 entities
	scratch  []debt
	next     int    // where the last search ended in its region, as pages are mostly sought in order
	touched  uint32 // gives the loads of touch a use
}

// debt is some indices of a page that have the same past. No two share an index.
type debt struct {
	past
	page    uint32
	indices uint64
	changed uint64 // the last capture that was seen to change any of them
	latest  uint64 // those that it changed
}

// past is what has been done about a debt, in numbers of captures.
type past struct {
	known   uint64 // the client has it as of this capture or later
	prior   uint64 // what known was before; or 0
	sent    uint64 // the last delta that had it, or else known
	unacked uint64 // the first that had it after known, or 0
}

// tally counts the entities that are known as of one capture.
type tally struct {
	known    uint64
	entities int
}

// find returns where in its region the debts of a page are, or would be.
func (l *ledger) find(page uint32) (region []debt, start, end int) {
	if int(page/regionPages) >= len(l.regions) {
		return nil, 0, 0
	}
	region = l.regions[page/regionPages]
	start = l.next
	if start > len(region) || start > 0 && region[start-1].page >= page || start < len(region) && region[start].page < page {
		start = sort.Search(len(region), func(i int) bool { return region[i].page >= page })
	}
	end = start
	for end < len(region) && region[end].page == page {
		end++
	}
	l.next = end
	return region, start, end
}

// touch brings a short ledger into the processor's cache. Other clients have had
// their turn since its last use, and each search would wait for memory alone.
func (l *ledger) touch() {
	if l.entities > candidates {
		return
	}
	var sum uint32
	for _, region := range l.regions {
		for i := range region {
			sum += region[i].page
		}
	}
	l.touched = sum
}

// debtsOf returns those of a page.
func (l *ledger) debtsOf(page uint32) []debt {
	region, start, end := l.find(page)
	return region[start:end]
}

// debtAt returns the debt for an index, or nil.
func (l *ledger) debtAt(index uint32) *debt {
	debts := l.debtsOf(index / 64)
	for i := range debts {
		if debts[i].indices>>(index%64)&1 != 0 {
			return &debts[i]
		}
	}
	return nil
}

// from yields every debt once: from a page to the end, and then from the start.
func (l *ledger) from(page uint32) iter.Seq[*debt] {
	return func(yield func(*debt) bool) {
		first := int(page / regionPages)
		if first >= len(l.regions) {
			first, page = 0, 0
		}
		home, split, _ := l.find(page)
		for i := range len(l.regions) + 1 {
			var debts []debt
			switch i {
			case 0:
				debts = home[split:]
			case len(l.regions):
				debts = home[:split]
			default:
				debts = l.regions[(first+i)%len(l.regions)]
			}
			for k := range debts {
				if !yield(&debts[k]) {
					return
				}
			}
		}
	}
}

// owe notes that a capture changed some indices. Those that had no debt get the given past.
func (l *ledger) owe(page uint32, indices, seq uint64, p past) {
	region, start, end := l.find(page)
	for i := start; i < end; i++ {
		d := &region[i]
		if hit := d.indices & indices; hit != 0 {
			d.changed, d.latest = seq, hit
			indices &^= hit
		}
	}
	if indices == 0 {
		return
	}
	if missing := int(page/regionPages) + 1 - len(l.regions); missing > 0 {
		l.regions = extended(l.regions, missing)
	}
	l.count(p.known, bits.OnesCount64(indices))
	l.regions[page/regionPages] = slices.Insert(region, end, debt{p, page, indices, seq, indices})
}

// amend passes edit the debts for some indices of a page, which it may change or empty.
func (l *ledger) amend(page uint32, indices uint64, edit func(*debt)) {
	region, start, end := l.find(page)
	if start == end {
		return
	}
	if only := &region[start]; end == start+1 && only.indices&^indices == 0 {
		l.edit(only, edit)
		if only.indices == 0 {
			l.replace(page, start, end, nil)
		}
		return
	}
	amended := l.scratch[:0]
	for _, d := range region[start:end] {
		if rest := d.indices &^ indices; rest != 0 {
			amended = append(amended, d)
			amended[len(amended)-1].narrow(rest)
		}
		if d.indices&indices == 0 {
			continue
		}
		amended = append(amended, d)
		edited := &amended[len(amended)-1]
		edited.narrow(indices)
		l.edit(edited, edit)
		amended = mergeLast(amended)
	}
	l.scratch = amended
	l.replace(page, start, end, amended)
}

// edit passes a debt to a function, and keeps the tallies right.
func (l *ledger) edit(d *debt, edit func(*debt)) {
	known, indices := d.known, d.indices
	edit(d)
	if d.known != known || d.indices != indices {
		l.count(d.known, bits.OnesCount64(d.indices))
		l.count(known, -bits.OnesCount64(indices))
	}
}

// replace gives a page other debts than those from start to end in its region.
func (l *ledger) replace(page uint32, start, end int, debts []debt) {
	region := slices.Replace(l.regions[page/regionPages], start, end, debts...)
	if len(region) == 0 && cap(region) > keptDebts {
		region = nil
	}
	l.regions[page/regionPages] = region
}

func (d *debt) narrow(indices uint64) {
	d.indices &= indices
	d.latest &= indices
}

// mergeLast drops the last debt if it is empty, or adds it to another with the same past.
func mergeLast(debts []debt) []debt {
	others, d := debts[:len(debts)-1], &debts[len(debts)-1]
	if d.indices == 0 {
		return others
	}
	for i := range others {
		other := &others[i]
		if other.past != d.past {
			continue
		}
		other.indices |= d.indices
		if d.changed > other.changed {
			other.changed, other.latest = d.changed, d.latest
		} else if d.changed == other.changed {
			other.latest |= d.latest
		}
		return others
	}
	return debts
}

// markSent notes that the delta of a capture has some indices.
func (l *ledger) markSent(page uint32, indices, seq uint64) {
	l.amend(page, indices, func(d *debt) { d.sent, d.unacked = seq, cmp.Or(d.unacked, seq) })
}

// count adds to the tally of a capture.
func (l *ledger) count(known uint64, entities int) {
	if entities == 0 {
		return
	}
	l.entities += entities
	at := sort.Search(len(l.byKnown), func(i int) bool { return l.byKnown[i].known >= known })
	switch {
	case at == len(l.byKnown) || l.byKnown[at].known != known:
		l.byKnown = slices.Insert(l.byKnown, at, tally{known, entities})
	case l.byKnown[at].entities+entities == 0:
		l.byKnown = slices.Delete(l.byKnown, at, at+1)
	default:
		l.byKnown[at].entities += entities
	}
}

// earliestWithout returns the earliest capture that any debt is known as of, but
// for those of the picks, or else none.
func (l *ledger) earliestWithout(picks []pick, none uint64) uint64 {
	for _, t := range l.byKnown {
		for i := range picks {
			if p := &picks[i]; p.since == t.known {
				t.entities -= bits.OnesCount64(p.visible | p.gone)
			}
		}
		if t.entities > 0 {
			return t.known
		}
	}
	return none
}
