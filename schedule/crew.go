package schedule

import "sync"

// crew runs the systems of a batch on several goroutines, each as soon as those
// it waits for have ended. A helper lives only while there is work, so an app
// leaves no goroutine behind.
type crew struct {
	app  *App
	help func() // kept, so that starting a helper allocates nothing

	lock    sync.Mutex
	changed sync.Cond // wakes the leader, which is the goroutine that called run
	ready   []*system
	next    int  // the first of ready that nobody has taken
	left    int  // systems that have not ended
	helpers int  // helper goroutines that are alive
	coming  int  // goroutines started or woken that have yet to look for work
	asleep  bool // the leader waits, and nobody has woken it
}

func (c *crew) init(a *App) {
	c.app, c.changed.L = a, &c.lock
	c.help = func() {
		c.lock.Lock()
		defer c.lock.Unlock()
		c.coming--
		defer func() { c.helpers-- }()
		c.work()
	}
}

func (c *crew) run(b *batch) {
	c.lock.Lock()
	defer c.lock.Unlock()
	c.ready, c.next, c.left = c.ready[:0], 0, len(b.systems)
	for _, s := range b.systems {
		s.waiting = len(s.waitsFor)
		if s.waiting == 0 {
			c.ready = append(c.ready, s)
		}
	}
	for c.work(); c.left > 0; c.work() {
		c.asleep = true
		c.changed.Wait()
		c.coming--
	}
}

// work runs systems until none is ready. The caller holds the lock.
func (c *crew) work() {
	for c.next < len(c.ready) {
		s := c.ready[c.next]
		c.next++
		c.recruit()
		c.runUnlocked(s)
	}
}

// recruit finds a goroutine for each system that is ready, up to the limit.
func (c *crew) recruit() {
	for c.coming < len(c.ready)-c.next {
		switch {
		case c.asleep:
			c.wakeLeader()
		case c.helpers < c.app.config.Workers-1:
			c.helpers++
			c.coming++
			go c.help()
		default:
			return
		}
	}
}

func (c *crew) wakeLeader() {
	if c.asleep {
		c.asleep = false
		c.coming++
		c.changed.Signal()
	}
}

func (c *crew) runUnlocked(s *system) {
	returned := false
	c.lock.Unlock()
	defer func() { // also if the system ends its goroutine, as a failing test does
		c.lock.Lock()
		for _, later := range s.unblocks {
			later.waiting--
			if later.waiting == 0 {
				c.ready = append(c.ready, later)
			}
		}
		c.left--
		if c.left == 0 || !returned {
			c.wakeLeader()
		}
	}()
	c.app.runSystem(s, true)
	returned = true
}
