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
	mayHaveMoved := v.showsTrees && s.childOf != nil && s.childOf.latest > before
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
}

// appendPicks appends a pick for each page that may have changed in the view
// after a capture.
func (v *View) appendPicks(picks []pick, from span) []pick {
	s, words := v.source, v.words
	if v.base == shown {
		for page := range s.pages.changedSince(from.since) {
			before := 0
			for before < len(words) && words[before].page < page {
				before++
			}
			picks, words = v.appendWords(picks, words[:before], from), words[before:]
			w := viewWord{page: page}
			if len(words) > 0 && words[0].page == page {
				w, words = words[0], words[1:]
			}
			picks = append(picks, v.pickIn(&w, from))
		}
	}
	return v.appendWords(picks, words, from)
}

// appendWords appends a pick for each word whose members changed after a capture.
func (v *View) appendWords(picks []pick, words []viewWord, from span) []pick {
	summary, since := &v.source.pages.summary, from.since
	for i := range words {
		w := &words[i]
		if w.changed > since || summary.since(int(w.page), since, w.levels[shown]|w.levels[owned]) != 0 {
			picks = append(picks, v.pickIn(w, from))
		}
	}
	return picks
}

// pickIn returns the pick for all of a page.
func (v *View) pickIn(w *viewWord, from span) pick {
	p := pick{page: w.page, span: from, visible: v.visibleIn(w), owned: w.levels[owned]}
	if from.since == 0 {
		p.whole = p.visible
		return p
	}
	flipped := v.flippedIn(w, from.since)
	p.whole, p.gone = flipped&p.visible, flipped&^p.visible
	if from.prior != 0 {
		p.young = v.flippedIn(w, from.prior)
	}
	return p
}

// pickFor returns the pick that names some indices of a page. The view may have
// forgotten what entered since so early a capture, and then they go whole.
func (v *View) pickFor(page uint32, indices uint64, from span) pick {
	if from.prior < v.source.floor {
		from.prior = 0
	}
	w := v.wordAt(page)
	p := v.pickIn(&w, from).within(indices)
	p.gone = indices &^ p.visible
	if from.since < v.source.floor {
		p.whole = p.visible
	}
	return p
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

func (v *View) wordAt(page uint32) viewWord {
	for words := v.words; len(words) > 0; {
		switch middle := len(words) / 2; {
		case words[middle].page == page:
			return words[middle]
		case words[middle].page < page:
			words = words[middle+1:]
		default:
			words = words[:middle]
		}
	}
	return viewWord{page: page}
}

func (v *View) visibleIn(w *viewWord) uint64 {
	if v.base == shown {
		return v.source.living.members(w.page) &^ w.levels[hidden]
	}
	return w.levels[shown] | w.levels[owned]
}
