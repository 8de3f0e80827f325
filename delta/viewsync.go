package delta

import (
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
)

// viewMember is an index whose level is not the view's base, or lately was not.
type viewMember struct {
	entity  entity.ID
	changed uint64 // the capture at which the level last changed
	level   level
}

// viewWord sums up the members of one page.
type viewWord struct {
	page       uint32
	first, end uint32 // in View.members
	levels     [3]uint64
	changed    uint64
}

// tidy sorts the requests and keeps the last one about each entity.
func (v *View) tidy() {
	byEntity := func(a, b request) int { return entity.Compare(a.entity, b.entity) }
	if !slices.IsSortedFunc(v.requests, byEntity) {
		slices.SortStableFunc(v.requests, byEntity)
	}
	kept := v.requests[:0]
	for i, r := range v.requests {
		if i+1 == len(v.requests) || v.requests[i+1].entity != r.entity {
			kept = append(kept, r)
		}
	}
	v.requests = kept
}

// sync fixes what the view holds at the source's last capture.
func (v *View) sync() {
	s := v.source
	if v.seq == s.now.seq {
		return
	}
	if v.noticeLoads(s.loads); v.seq < s.began {
		v.members = v.members[:0] // they may lie on pages that the new epoch lacks
	}
	deaths := s.living.latest > v.seq && len(v.members) > 0
	v.seq = s.now.seq
	clear(v.shared)
	if v.wantedAccess != nil && !maps.Equal(v.access, v.wantedAccess) {
		v.access, v.reset = v.wantedAccess, v.seq
	}
	v.wantedAccess = nil
	if v.base != v.wantedBase {
		v.base, v.members, v.reset = v.wantedBase, v.members[:0], v.seq
	}
	if deaths || v.cleared || len(v.members) == 0 || len(v.requests) > 0 || v.expires <= s.floor {
		v.merge()
		v.summarize()
	}
}

// merge applies the requests and the deaths to the members. A request about an
// entity that was spawned after the capture waits for the next.
func (v *View) merge() {
	v.tidy()
	old, merged, waiting := v.members, v.spare[:0], v.requests[:0]
	for _, r := range v.requests {
		if !v.source.has(r.entity) {
			if r.seq == v.seq {
				waiting = append(waiting, r)
			}
			continue
		}
		for ; len(old) > 0 && old[0].entity.Index() < r.entity.Index(); old = old[1:] {
			merged = v.carry(merged, old[0])
		}
		m := viewMember{level: v.base}
		if len(old) > 0 && old[0].entity.Index() == r.entity.Index() {
			m, old = old[0], old[1:]
		}
		m.entity = r.entity
		merged = v.keep(merged, m, r.level)
	}
	for _, m := range old {
		merged = v.carry(merged, m)
	}
	v.members, v.spare, v.requests, v.cleared = merged, v.members, waiting, false
}

// carry keeps a member that no request names.
func (v *View) carry(members []viewMember, m viewMember) []viewMember {
	if v.cleared || !v.source.has(m.entity) {
		return v.keep(members, m, v.base)
	}
	return v.keep(members, m, m.level)
}

func (v *View) keep(members []viewMember, m viewMember, l level) []viewMember {
	if m.level != l {
		m.level, m.changed = l, v.seq
	}
	if l == v.base && m.changed <= v.source.floor {
		return members
	}
	return append(members, m)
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
		if w.end, w.changed = uint32(i+1), max(w.changed, m.changed); m.level == v.base {
			v.expires = min(v.expires, m.changed)
		}
	}
}

// appendPicks appends a pick for each page that may have changed in the view
// after a capture.
func (v *View) appendPicks(picks []pick, since uint64) []pick {
	s, words := v.source, v.words
	if v.base == shown && s.latest > since {
		for page := range s.summary.blocks {
			if len(words) > 0 && words[0].page == uint32(page) {
				picks, words = v.appendPick(picks, &words[0], since), words[1:]
			} else if s.summary.blocks[page].at > since {
				picks = v.appendPick(picks, &viewWord{page: uint32(page)}, since)
			}
		}
	}
	for i := range words {
		w := &words[i]
		if w.changed > since || s.summary.since(int(w.page), since, w.levels[shown]|w.levels[owned]) != 0 {
			picks = v.appendPick(picks, w, since)
		}
	}
	return picks
}

func (v *View) appendPick(picks []pick, w *viewWord, since uint64) []pick {
	s := v.source
	p := pick{page: w.page, since: since, visible: v.visibleIn(w), owned: w.levels[owned]}
	if since == 0 {
		p.whole = p.visible
		return append(picks, p)
	}
	var flipped uint64
	if s.living.latest > since && s.living.block(w.page) >= 0 {
		among := p.visible
		if v.base == shown {
			among = math.MaxUint64
		}
		flipped = s.living.presence.since(s.living.block(w.page), since, among)
	}
	if w.changed > since {
		for _, m := range v.members[w.first:w.end] {
			if m.changed > since {
				flipped |= 1 << (m.entity.Index() % 64)
			}
		}
	}
	p.whole, p.gone = flipped&p.visible, flipped&^p.visible
	return append(picks, p)
}

func (v *View) visibleIn(w *viewWord) uint64 {
	if v.base == shown {
		return v.source.living.members(w.page) &^ w.levels[hidden]
	}
	return w.levels[shown] | w.levels[owned]
}
