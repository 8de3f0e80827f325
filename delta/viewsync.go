package delta

import (
	"maps"
	"math"
	"slices"
)

// viewWord sums up the members of one page.
type viewWord struct {
	page       uint32
	first, end uint32 // in View.members
	levels     [3]uint64
	changed    uint64
}

// glance has the little of each word that a search for changes needs. With many
// views, the time of that search is the time to load them.
type glance struct {
	pages   []uint32
	visible []uint64
	changed uint64 // the latest of any word
}

// sync fixes what the view holds at the source's last capture.
func (v *View) sync() {
	s := v.source
	if v.seq == s.now.seq {
		return
	}
	v.noticeLoads(s.loads)
	before := v.seq
	v.seq = s.now.seq
	clear(v.shared)
	if v.wantedAccess != nil && !maps.Equal(v.access, v.wantedAccess) {
		v.access, v.reset = v.wantedAccess, v.seq
	}
	v.wantedAccess = nil
	if v.base != v.wantedBase || before < s.began { // members may lie on pages that a new epoch lacks
		v.told.list, v.trees.list, v.members = v.told.list[:0], v.trees.list[:0], nil
	}
	if v.base != v.wantedBase {
		v.base, v.reset = v.wantedBase, v.seq
	}
	toldAnew := v.cleared || len(v.requests.list) > 0 || v.showsTrees != v.wantsTrees
	mayHaveDied := s.living.latest > before
	mayHaveMoved := v.showsTrees && s.childOf != nil && (s.childOf.latest > before || v.rootsAt != v.rootChanges())
	if toldAnew || mayHaveDied || mayHaveMoved || len(v.members) == 0 || v.expires <= s.floor {
		v.updateMembers()
		v.summarize()
	}
}

func (v *View) updateMembers() {
	if v.showsTrees != v.wantsTrees {
		v.showsTrees, v.trees.list = true, slices.Clone(v.told.list)
	}
	v.requests.tidy()
	waiting := v.merge(&v.told, v.requests.list, v.cleared)
	v.requests.replace(waiting)
	v.members, v.cleared = v.told.list, false
	for e := range v.kept {
		if _, waits := v.requests.last(e); !waits && !v.source.has(e) {
			delete(v.kept, e)
		}
	}
	if v.showsTrees {
		v.growTrees()
		v.members = v.trees.list
	}
}

func (v *View) summarize() {
	v.words, v.expires = v.words[:0], math.MaxUint64
	for i, m := range v.members {
		index := m.entity.Index()
		if len(v.words) == 0 || v.words[len(v.words)-1].page != index/64 {
			v.words = append(v.words, viewWord{page: index / 64, first: uint32(i)})
		}
		w := &v.words[len(v.words)-1]
		w.levels[m.level] |= 1 << (index % 64)
		w.end, w.changed = uint32(i+1), max(w.changed, m.changed)
		if m.level == v.base {
			v.expires = min(v.expires, m.changed)
		}
	}
	g := glance{pages: v.glance.pages[:0], visible: v.glance.visible[:0]}
	for i := range v.words {
		w := &v.words[i]
		g.pages, g.visible = append(g.pages, w.page), append(g.visible, w.levels[shown]|w.levels[owned])
		g.changed = max(g.changed, w.changed)
	}
	v.glance = g
}

// appendPicks appends a pick for each page that may have changed in the view
// after a capture.
func (v *View) appendPicks(picks []pick, from span) []pick {
	pages, next := v.glance.pages, 0
	if v.base == shown {
		for page := range v.source.pages.changedSince(from.since) {
			first := next
			for next < len(pages) && pages[next] < page {
				next++
			}
			picks = v.appendWords(picks, first, next, from)
			w := viewWord{page: page}
			if next < len(pages) && pages[next] == page {
				w = v.words[next]
				next++
			}
			picks = v.appendPick(picks, &w, from)
		}
	}
	return v.appendWords(picks, next, len(pages), from)
}

// appendWords appends a pick for each word, from first up to end, whose members changed after a capture.
func (v *View) appendWords(picks []pick, first, end int, from span) []pick {
	for first < end {
		var places [32]int
		var words [len(places)]viewWord
		var n int
		n, first = v.findWords(places[:], first, end, from.since)
		for i, at := range places[:n] { // in a loop of their own, these waits for memory overlap
			words[i] = v.words[at]
		}
		for i := range n {
			picks = v.appendPick(picks, &words[i], from)
		}
	}
	return picks
}

// findWords lists the places of such words until the list is full. It returns how
// many it found, and where to go on.
func (v *View) findWords(places []int, first, end int, since uint64) (n, next int) {
	summary, g := &v.source.pages.summary, &v.glance
	for next = first; next < end && n < len(places); next++ {
		block, visible := int(g.pages[next]), g.visible[next]
		written := summary.mayDiffer(block, since, visible) && summary.since(block, since, visible) != 0
		if written || g.changed > since && v.words[next].changed > since {
			places[n] = next
			n++
		}
	}
	return n, next
}

// appendPick appends the pick for all of a page.
func (v *View) appendPick(picks []pick, w *viewWord, from span) []pick {
	picks = append(picks, pick{})
	v.pickAll(&picks[len(picks)-1], w, from)
	return picks
}

// pickAll makes an empty pick the one for all of a page.
func (v *View) pickAll(p *pick, w *viewWord, from span) {
	p.page, p.span, p.visible, p.owned = w.page, from, v.visibleIn(w), w.levels[owned]
	if from.since == 0 {
		p.whole = p.visible
		return
	}
	flipped := v.flippedIn(w, from.since)
	p.whole, p.gone = flipped&p.visible, flipped&^p.visible
	if from.prior != 0 {
		p.young = v.flippedIn(w, from.prior)
	}
}

// pickOwed makes an empty pick the one that names some indices of a debt. The view may
// have forgotten what entered since so early a capture, and then they go whole.
func (v *View) pickOwed(p *pick, w *viewWord, d *debt, indices uint64) {
	from := span{d.known, d.prior}
	if from.prior < v.source.floor {
		from.prior = 0
	}
	v.pickAll(p, w, from)
	p.narrow(indices)
	p.gone = indices &^ p.visible
	if from.since < v.source.floor {
		p.whole = p.visible
	}
}

// flippedIn returns the indices of a page at which an entity entered the view,
// left it or changed its level after a capture.
func (v *View) flippedIn(w *viewWord, since uint64) (flipped uint64) {
	living := v.source.living
	if living.latest > since && living.block(w.page) >= 0 {
		among := w.levels[shown] | w.levels[owned]
		if v.base == shown {
			among = math.MaxUint64
		}
		flipped = living.presence.since(living.block(w.page), since, among)
	}
	if w.changed > since {
		for _, m := range v.members[w.first:w.end] {
			if m.changed > since {
				flipped |= 1 << (m.entity.Index() % 64)
			}
		}
	}
	return flipped
}

// wordAt returns the word of a page, which may have no members.
func (v *View) wordAt(page uint32) viewWord {
	if at, found := slices.BinarySearch(v.glance.pages, page); found {
		return v.words[at]
	}
	return viewWord{page: page}
}

func (v *View) visibleIn(w *viewWord) uint64 {
	if v.base == shown {
		return v.source.living.members(w.page) &^ w.levels[hidden]
	}
	return w.levels[shown] | w.levels[owned]
}
