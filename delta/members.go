package delta

import (
	"slices"

	"github.com/orrery/orrery/entity"
)

// viewMember is an index whose level is not the view's base, or lately was not.
type viewMember struct {
	entity  entity.ID
	changed uint64 // the capture at which the level last changed
	level   level
}

// memberList is members in order of index.
type memberList struct {
	list  []viewMember
	spare []viewMember
}

func (l *memberList) levelOf(e entity.ID, base level) level {
	at, found := slices.BinarySearchFunc(l.list, e, func(m viewMember, e entity.ID) int { return entity.Compare(m.entity, e) })
	if !found {
		return base
	}
	return l.list[at].level
}

// merge applies tidy requests and the deaths to some members, which the requests
// may replace. It overwrites the requests with those that must wait for the next
// capture, as their entities were spawned after this one, and returns those.
func (v *View) merge(members *memberList, requests []request, replace bool) (waiting []request) {
	old, merged := members.list, members.spare[:0]
	waiting = requests[:0]
	for _, r := range requests {
		if !v.source.has(r.entity) {
			if r.seq == v.seq {
				waiting = append(waiting, r)
			}
			continue
		}
		for ; len(old) > 0 && old[0].entity.Index() < r.entity.Index(); old = old[1:] {
			merged = v.appendUnnamed(merged, old[0], replace)
		}
		m := viewMember{level: v.base}
		if len(old) > 0 && old[0].entity.Index() == r.entity.Index() {
			m, old = old[0], old[1:]
		}
		m.entity = r.entity
		merged = v.appendMember(merged, m, r.level)
	}
	for _, m := range old {
		merged = v.appendUnnamed(merged, m, replace)
	}
	members.list, members.spare = merged, members.list
	return waiting
}

// appendUnnamed appends a member that no request names.
func (v *View) appendUnnamed(members []viewMember, m viewMember, replace bool) []viewMember {
	if replace || !v.source.has(m.entity) {
		return v.appendMember(members, m, v.base)
	}
	return v.appendMember(members, m, m.level)
}

// appendMember appends m at a level, unless no cursor needs it.
func (v *View) appendMember(members []viewMember, m viewMember, l level) []viewMember {
	if m.level != l {
		m.level, m.changed = l, v.seq
	}
	if l == v.base && m.changed <= v.source.floor {
		return members
	}
	return append(members, m)
}
