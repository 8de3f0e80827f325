package join

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/store"
)

const (
	anyRows = 1 << 30
	// A row loop stamps this many rows ahead, which bounds what leaving early over-reports.
	stampedRows = 4096
)

// run is one loop over a query. It lives on the loop's stack and holds no lock,
// so a loop may be left in any way.
type run struct {
	q       *query
	version *uint64 // the group's; the row loop compares it with seen
	seen    uint64
	done    int // how many rows of the current span the loop went through
	rows    int // of the current span, for the row loop
	linked  int // rows if that span is linked, else 0
	current *span

	// A run has the plan's spans, or a scratch to walk with. It is plain
	// while it has nothing to do but to take those spans in turn.
	plain   bool
	spans   []*span
	taken   int // of spans
	scratch *scratch

	chunked    bool
	position   store.Stamp // from which the next run sees changes
	stamp      store.Stamp // of the loop's writes; 0 if none needs recording
	writing    bool        // the written components know of the loop
	components int         // how many the group had at the start

	peeks *scratch // has the current span's read-only values, in a Checked build
}

// scratch is the memory of one run that needs any. A run takes it from its
// query and gives it back, so loops over one query can nest.
type scratch struct {
	walk           walk
	batch          batch
	chunker        chunker
	rest           span // of a span that an unrelated structural change interrupted
	listed, sorted listing
	found          []entity.ID    // by a subset
	only           handle.Set     // the same, if they are too many to list
	written        []*store.Table // those that a change filter lets through
	edit
	crew   crew
	peeked store.PeekList
}

func (q *query) takeScratch() *scratch {
	last := len(q.spare) - 1
	if last < 0 {
		return new(scratch)
	}
	s := q.spare[last]
	q.spare = q.spare[:last]
	return s
}

func (q *query) giveBack(s *scratch) {
	s.chunker.release(q)
	s.rest.link(nil, nil) // kept rows must not find the buffers that the next run reuses
	q.spare = append(q.spare, s)
}

// prepare makes the plan current.
func (q *query) prepare() {
	if store.Checked {
		q.report(q.group.Use)
	}
	if q.tree != nil {
		q.followLinks()
	}
	if q.plan.checked != q.group.Version {
		q.refresh()
	}
}

// recordsWrites reports whether the rows that the query hands out must go through stamp first.
func (q *query) recordsWrites() bool {
	for _, c := range q.written {
		if c.Tracked || q.group.Timeline.Exact() {
			return true
		}
	}
	return false
}

// start begins a loop by rows or by chunks, and returns its first span or nil.
// In a loop by chunks every span is direct.
func (r *run) start(q *query, chunked bool) *span {
	r.begin(q)
	r.chunked = chunked
	p := &q.plan
	spanned := p.spanned && (!chunked || !p.linked)
	if spanned && r.stamp == 0 && !store.Checked {
		if len(p.spans) == 0 {
			return nil
		}
		r.spans, r.taken, r.plain = p.spans, 1, true
		return p.spans[0]
	}
	r.open()
	limit := anyRows
	if r.stamp != 0 && !chunked {
		limit = stampedRows
	}
	if spanned && p.rows <= limit {
		r.spans = p.spans
	} else {
		r.startWalk(limit)
		r.scratch.walk.picking = !chunked
	}
	return r.advance()
}

func (r *run) begin(q *query) {
	q.prepare()
	r.q, r.version, r.seen = q, &q.group.Version, q.group.Version
	r.components = len(q.group.Components)
	if tracked := q.recordsWrites(); tracked || len(q.followed)+len(q.lost) > 0 {
		r.position = q.group.Clock.Advance()
		for _, c := range q.followed {
			c.MarkRead(r.position)
		}
		if tracked {
			r.stamp = r.position
		}
	}
}

// open is for a run that hands out rows for writing until it is left or finished.
func (r *run) open() {
	if r.stamp == 0 {
		return
	}
	r.writing = true
	for _, c := range r.q.written {
		c.BeginWriting(r.stamp)
		if store.Checked {
			r.q.group.Peeks.BeginLoop(c)
		}
	}
}

// close undoes open. A loop that is left early may have kept a row to write later.
func (r *run) close(early bool) {
	r.writing = false
	for _, c := range r.q.written {
		c.EndWriting()
		if store.Checked && !early {
			r.q.group.Peeks.EndLoop(c)
		}
	}
}

func (r *run) startWalk(limit int) {
	s := r.q.takeScratch()
	r.scratch = s
	s.walk.start(r.q, limit, s)
	s.walk.order(&s.batch)
}

// after returns the span that follows s, or what is left of s, or nil at the end.
// It is inlined, and makes no call in a plain run.
func (r *run) after(s *span) (next *span) {
	inlined(func() {
		if !r.plain || *r.version != r.seen {
			next = r.next(s)
		} else if i := r.taken; uint(i) < uint(len(r.spans)) {
			next, r.taken = r.spans[i], i+1
		}
	})
	return next
}

func (r *run) next(s *span) *span {
	r.current, r.plain = s, false
	if store.Checked {
		r.checkPeeks()
	}
	if *r.version != r.seen {
		r.verify()
		if !r.chunked && r.done < s.rows {
			return r.resume(s)
		}
	}
	if r.stamp != 0 {
		r.restamp()
	}
	return r.advance()
}

func (r *run) advance() *span {
	var s *span
	if r.taken < len(r.spans) {
		s = r.spans[r.taken]
		r.taken++
	} else {
		s = r.advanceWalk()
	}
	if s == nil {
		r.finish()
		return nil
	}
	r.enter(s)
	return s
}

// enter comes before the loop's body gets the rows of s.
func (r *run) enter(s *span) {
	r.current = s
	if r.stamp != 0 {
		r.q.stamp(s, r.stamp)
	}
	if store.Checked {
		r.notePeeks()
	}
}

// finish ends a run that has reached its end.
func (r *run) finish() {
	// A watcher hears of a loss before it happens, so its run leaves losses for the next to find too.
	if len(r.q.lost) == 0 || !r.q.group.Timeline.Watching() {
		r.q.position = max(r.q.position, r.position)
	}
	if r.writing {
		r.close(false)
	}
}

func (r *run) advanceWalk() *span {
	s := r.scratch
	switch {
	case s == nil:
		return nil
	case s.chunker.more():
		return s.chunker.next(r.q)
	case s.walk.q == nil || !s.walk.advance(&s.batch):
		r.q.giveBack(s)
		return nil
	case r.chunked && s.batch.direct == 0:
		s.chunker.start(&s.batch.span)
		return s.chunker.next(r.q)
	}
	return &s.batch.span
}

// resume returns what the loop has not yet seen of s.
func (r *run) resume(s *span) *span {
	if r.scratch == nil {
		r.scratch = r.q.takeScratch()
		r.scratch.walk = walk{}
	}
	if r.stamp != 0 {
		r.restamp()
	}
	r.current = &r.scratch.rest
	r.current.cut(s, r.done, s.rows, len(r.q.elements))
	if store.Checked {
		r.notePeeks()
	}
	return r.current
}

// leave ends a loop that stops early, in s. The query's position stays.
func (r *run) leave(s *span) {
	r.settle(s)
	if r.writing {
		r.close(true)
	}
	if r.scratch != nil {
		r.q.giveBack(r.scratch)
	}
}

// settle records the last writes of a loop, which were to s.
func (r *run) settle(s *span) {
	r.current = s
	if store.Checked {
		r.checkPeeks()
	}
	if r.disturbance() == (disturbance{}) {
		r.verify()
		if r.stamp != 0 {
			r.restamp()
		}
	} else if r.stamp != 0 {
		r.restampMoved()
	}
}
