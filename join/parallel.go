package join

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/store"
)

const (
	// Goroutines start only if the work left looks longer than this.
	worthSharing = 50 * time.Microsecond
	// Each goroutine gets about this many turns, so that uneven work evens out.
	turnsEach = 16
)

// visitor is a typed query, which hands a chunk to the program.
type visitor interface{ visit(*span) }

// parallel visits every chunk with the function at that address.
func (q *query) parallel(v visitor, code uintptr) {
	q.prepare()
	rows := q.plan.rows
	if q.plan.strategy == byList && len(q.subsets) == 0 {
		rows = len(q.plan.list.ids)
	}
	if rows <= store.BlockRows || q.needsOrder() {
		q.visitAlone(v)
		return
	}
	switch q.pace.next(code, rows) {
	case alone:
		q.visitAlone(v)
	case trial:
		began := time.Now()
		q.visitAlone(v)
		q.pace.tried(rows, time.Since(began))
	case sampled:
		took, shared := q.sampleAndShare(v, rows)
		q.pace.measured(rows, took, shared)
	}
}

// needsOrder reports whether a row may read what another writes.
func (q *query) needsOrder() bool {
	readsWritten := func(el element) bool { return el.owner != self && slices.Contains(q.written, el.Component) }
	return q.tree != nil && (q.tree.ordered || slices.ContainsFunc(q.elements, readsWritten))
}

func (q *query) visitAlone(v visitor) {
	var r run
	for s := r.start(q, true); s != nil; s = r.after(s) {
		v.visit(s)
	}
}

// sampleAndShare times a first few rows on the calling goroutine, and shares the rest if that looks worth it.
func (q *query) sampleAndShare(v visitor, rows int) (took time.Duration, shared bool) {
	var r run
	r.begin(q)
	r.open()
	r.startWalk(store.BlockRows)
	crew := &r.scratch.crew
	crew.run, crew.visitor = r, v
	began := time.Now()
	sample := crew.turn(r.scratch)
	shared = sample > 0 && time.Since(began)/time.Duration(sample)*time.Duration(rows-sample) > worthSharing
	if shared {
		workers := runtime.GOMAXPROCS(0)
		r.scratch.walk.limit = (rows/(workers*turnsEach)/store.BlockRows + 1) * store.BlockRows
		crew.share(workers)
	} else {
		r.scratch.walk.limit = anyRows
		crew.work(r.scratch)
	}
	crew.run.finish()
	q.giveBack(r.scratch)
	return time.Since(began), shared
}

// crew is the goroutines of one parallel run. They take spans from its walk in turn.
type crew struct {
	visitor

	lock    sync.Mutex
	run     run
	failed  bool // a goroutine panicked or exited, which stops the others
	failure any  // the first panic; nil if runtime.Goexit came first
}

func (c *crew) share(workers int) {
	q := c.run.q
	scratches := make([]*scratch, workers-1)
	for i := range scratches {
		scratches[i] = q.takeScratch()
	}
	c.workTogether(scratches)
	switch {
	case c.failure != nil:
		panic(c.failure)
	case c.failed:
		runtime.Goexit()
	}
	for _, s := range scratches {
		q.giveBack(s)
	}
}

func (c *crew) workTogether(scratches []*scratch) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	for _, s := range scratches {
		helpers.Go(func() { c.workGuarded(s) })
	}
	c.workGuarded(c.run.scratch)
}

func (c *crew) workGuarded(s *scratch) {
	returned := false
	defer func() {
		failure := recover()
		c.lock.Lock()
		defer c.lock.Unlock()
		if !returned && !c.failed {
			c.failed, c.failure = true, failure
		}
	}()
	c.work(s)
	returned = true
}

func (c *crew) work(s *scratch) {
	for more := true; more; {
		more = c.turn(s) > 0
	}
}

// turn visits the next span and returns its number of rows, 0 at the end.
func (c *crew) turn(s *scratch) int {
	if !c.take(&s.batch) {
		return 0
	}
	if s.batch.direct > 0 {
		c.visitChecked(s, &s.batch.span)
		return len(s.batch.ids)
	}
	seen := *c.run.version
	for s.chunker.start(&s.batch.span); s.chunker.more(); {
		if *c.run.version != seen {
			c.run.verify()
		}
		c.visitChecked(s, s.chunker.next(c.run.q))
	}
	return len(s.batch.ids)
}

func (c *crew) visitChecked(s *scratch, chunk *span) {
	if store.Checked {
		c.run.q.notePeeks(&s.peeked, chunk)
	}
	c.visit(chunk)
	if store.Checked {
		c.run.q.checkPeeks(&s.peeked)
	}
}

func (c *crew) take(b *batch) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	r := &c.run
	if c.failed {
		return false
	}
	r.current = &b.span
	if *r.version != r.seen {
		r.verify()
	}
	if !r.scratch.walk.advance(b) {
		return false
	}
	if r.stamp != 0 {
		r.q.stamp(&b.span, r.stamp)
	}
	return true
}
