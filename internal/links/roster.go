package links

import (
	"cmp"
	"slices"

	"github.com/orrery/orrery/entity"
)

// entry is a source in the list of one target.
type entry struct {
	rank   int64
	source entity.ID
}

func compareEntries(a, b entry) int {
	if a.rank != b.rank {
		return cmp.Compare(a.rank, b.rank)
	}
	return entity.Compare(a.source, b.source)
}

// roster is the sorted entries of one target. They are kept in pages, so that a change
// moves little however many there are. Only an empty roster has an empty page.
type roster struct {
	pages [][]entry
	count int
	first [1][]entry // the room of pages while there is one
}

const pageEntries = 256

func newRoster() *roster {
	r := &roster{}
	r.pages = r.first[:]
	return r
}

// seek returns where e is, or where it belongs. That may be the end of a page.
func (r *roster) seek(e entry) (page, at int, found bool) {
	page, _ = slices.BinarySearchFunc(r.pages[:len(r.pages)-1], e, func(entries []entry, e entry) int {
		return compareEntries(entries[len(entries)-1], e)
	})
	at, found = slices.BinarySearchFunc(r.pages[page], e, compareEntries)
	return page, at, found
}

// add inserts an entry that is absent.
func (r *roster) add(e entry) {
	page, at, _ := r.seek(e)
	entries := slices.Insert(r.pages[page], at, e)
	r.pages[page] = entries
	r.count++
	if len(entries) == pageEntries {
		r.pages[page] = entries[:pageEntries/2]
		r.pages = slices.Insert(r.pages, page+1, slices.Clone(entries[pageEntries/2:]))
	}
}

// remove deletes an entry that is present.
func (r *roster) remove(e entry) {
	page, at, _ := r.seek(e)
	r.pages[page] = slices.Delete(r.pages[page], at, at+1)
	r.count--
	if len(r.pages[page]) == 0 && r.count > 0 {
		r.pages = slices.Delete(r.pages, page, page+1)
	}
}

// size is count for a roster that may be nil.
func (r *roster) size() int {
	if r == nil {
		return 0
	}
	return r.count
}

// locate returns where the i'th entry is. It counts pages from the nearer end.
func (r *roster) locate(i int) (page, at int) {
	if i < r.count/2 {
		for ; i >= len(r.pages[page]); page++ {
			i -= len(r.pages[page])
		}
		return page, i
	}
	page = len(r.pages)
	for i -= r.count; i < 0; i += len(r.pages[page]) {
		page--
	}
	return page, i
}

func (r *roster) at(i int) entry {
	page, at := r.locate(i)
	return r.pages[page][at]
}

// appendRun appends n sources, from the i'th on.
func (r *roster) appendRun(sources []entity.ID, i, n int) []entity.ID {
	page, at := r.locate(i)
	for range n {
		if at == len(r.pages[page]) {
			page, at = page+1, 0
		}
		sources = append(sources, r.pages[page][at].source)
		at++
	}
	return sources
}

// position is the inverse of at.
func (r *roster) position(e entry) int {
	page, at, _ := r.seek(e)
	for _, entries := range r.pages[:page] {
		at += len(entries)
	}
	return at
}
