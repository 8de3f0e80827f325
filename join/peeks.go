package join

// What is here serves only a build with orrery_checks; see store.Peeks.

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// notePeeks copies the read-only values of the current span.
func (r *run) notePeeks() {
	if r.peeks == nil {
		r.peeks = r.q.takeScratch()
	}
	r.q.notePeeks(&r.peeks.peeked, r.current)
}

// checkPeeks panics if the loop's body has written one of those.
func (r *run) checkPeeks() {
	if s := r.peeks; s != nil {
		r.peeks = nil
		r.q.checkPeeks(&s.peeked)
		r.q.giveBack(s)
	}
}

func (q *query) notePeeks(list *store.PeekList, s *span) {
	for k, el := range q.elements {
		for i := 0; i < s.rows && !el.written; i++ {
			if e := el.ownerFor(s.ids[s.rowOf(i)]); s.direct == 0 && s.links == nil { // the span of Pairs
				list.Add(el.Component, e, el.Pointer(e))
			} else {
				list.Add(el.Component, e, s.address(i, k, len(q.elements)))
			}
		}
	}
}

func (q *query) checkPeeks(list *store.PeekList) {
	if err := q.group.Peeks.CheckList(list); err != nil {
		mistake("%v", err)
	}
}

// noteRow is for a row that is handed out alone, and may be used until the tick ends.
func (q *query) noteRow(e entity.ID) {
	for _, el := range q.elements {
		if el.written {
			q.group.Peeks.Lend(el.Component, e)
		} else {
			q.group.Peeks.NoteRow(el.Component, el.ownerFor(e))
		}
	}
}
