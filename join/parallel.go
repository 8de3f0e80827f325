package join

import (
	"runtime"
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

// parallel visits every chunk. It times a first few rows on the
// calling goroutine, and shares the rest if that is worth it.
func (q *query) parallel(v visitor) {
	q.prepare()
	rows := q.plan.rows
	if q.plan.strategy == byList {
		rows = len(q.plan.list.ids)
	}
	var r run
	if rows <= store.BlockRows {
		for s := r.start(q, true); s != nil; s = r.next() {
			v.visit(s)
		}
		return
	}

	r.begin(q)
	r.startWalk(store.BlockRows)
	crew := &r.scratch.crew
	crew.run, crew.visitor = r, v
	began := time.Now()
	sampled := crew.turn(r.scratch)
	if sampled > 0 && time.Since(began)/time.Duration(sampled)*time.Duration(rows-sampled) > worthSharing {
		workers := runtime.GOMAXPROCS(0)
		r.scratch.walk.limit = (rows/(workers*turnsEach)/store.BlockRows + 1) * store.BlockRows
		crew.share(workers)
	} else {
		r.scratch.walk.limit = anyRows
		crew.work(r.scratch)
	}
	q.giveBack(r.scratch)
	q.position = max(q.position, r.position)
}

// crew is the goroutines of one parallel run. They take spans from its walk in turn.
type crew struct {
	visitor

	lock    sync.Mutex
	run     run
	failure any // the first panic; it stops the others
}

func (c *crew) share(workers int) {
	q := c.run.q
	var group sync.WaitGroup
	scratches := make([]*scratch, workers-1)
	for i := range scratches {
		scratches[i] = q.takeScratch()
		group.Go(func() { c.workGuarded(scratches[i]) })
	}
	c.workGuarded(c.run.scratch)
	group.Wait()
	if c.failure != nil {
		panic(c.failure)
	}
	for _, s := range scratches {
		q.giveBack(s)
	}
}

func (c *crew) workGuarded(s *scratch) {
	defer func() {
		if failure := recover(); failure != nil {
			c.lock.Lock()
			defer c.lock.Unlock()
			if c.failure == nil {
				c.failure = failure
			}
		}
	}()
	c.work(s)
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
		c.visit(&s.batch.span)
		return len(s.batch.ids)
	}
	q, seen := c.run.q, *c.run.version
	for s.chunker.start(&s.batch.span); s.chunker.more() && (*c.run.version == seen || q.latest() <= seen); {
		c.visit(s.chunker.next(q))
	}
	return len(s.batch.ids)
}

func (c *crew) take(b *batch) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	r := &c.run
	if c.failure != nil {
		return false
	}
	if r.current = &b.span; *r.version != r.seen {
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
