package group

// An operation is one call as watchers see it. They hear of its losses while all
// can still be read, and of the rest once it is wholly in place. What they queue
// runs when it ends, and only then does a panic of theirs go on.

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

type operation struct {
	depth    int            // of begin calls
	notes    []store.Change // made, and yet to be announced
	deferred Commands       // what watchers have queued
	failure  any            // the first panic
	// edited has the entities that queued changes have reached so far. It is kept only
	// for the sake of a Defer, whose choice of entities those changes may have altered.
	edited map[entity.ID]bool
	turns  []turn // scratch of runDeferred
	// queuers has the watcher that queued each deferred command, while there is a witness.
	queuers []*store.Watcher
}

// begin and end bracket an operation, and nest.
func (g *core) begin() { g.depth++ }

func (g *core) end() {
	if g.depth > 1 || g.failure == nil && g.deferred.Len() == 0 {
		g.depth--
		return
	}
	g.settle()
}

// settle ends an operation whose watchers queued changes or panicked.
func (g *core) settle() {
	defer func() { g.depth, g.failure = 0, nil }()
	g.Timeline.Resume()
	g.runDeferred()
	if g.failure != nil {
		panic(g.failure)
	}
}

// keepFailure, when deferred, holds a panic back until the operation ends.
func (g *core) keepFailure() {
	if failure := recover(); g.failure == nil {
		g.failure = failure
	}
}

func (g *core) note(change store.Change) { g.notes = append(g.notes, change) }

func (g *core) announceNotes() {
	for _, change := range g.notes {
		g.Announce(change)
	}
	g.notes = g.notes[:0]
}

// announceAlone is announceNotes as an operation of its own.
func (g *core) announceAlone() {
	if len(g.notes) > 0 {
		g.begin()
		g.announceNotes()
		g.end()
	}
}

func (g *core) announceBirths(entities []entity.ID) {
	if !g.Observed {
		return
	}
	g.begin()
	for _, e := range entities {
		if !e.IsZero() {
			g.AnnounceBirth(e)
		}
	}
	g.end()
}

func (g *core) Defer(call func()) {
	if g.edited == nil {
		g.edited = map[entity.ID]bool{}
	}
	g.deferred.add(command{verb: callFunc, call: call})
}

func (g *core) noteEdited(entities ...entity.ID) {
	if g.edited != nil && !g.Timeline.Watching() {
		for _, e := range entities {
			g.edited[e] = true
		}
	}
}

// turn is the commands, from next up to end, that the watchers of one change queued.
type turn struct{ next, end int }

// runDeferred gives the queued commands the effect of direct calls: what the
// watchers of one command queue runs before the next. If that is about an entity
// whose own spawn is still waiting, it runs after all the others.
func (g *core) runDeferred() {
	c := &g.deferred
	var early []command
	var earlyQueuers []*store.Watcher
	turns := append(g.turns[:0], turn{0, len(c.queue)})
	for len(turns) > 0 {
		current := &turns[len(turns)-1]
		if current.next == current.end {
			turns = turns[:len(turns)-1]
			if len(turns) == 0 && len(early) > 0 {
				turns = append(turns, turn{len(c.queue), len(c.queue) + len(early)})
				if g.Witness != nil {
					g.creditQueued(nil)
					g.queuers = append(g.queuers, earlyQueuers...)
				}
				c.queue, early, earlyQueuers = append(c.queue, early...), nil, nil
			}
			continue
		}
		cmd, queued := c.queue[current.next], len(c.queue)
		queuer := g.queuerOf(current.next)
		current.next++
		g.noteEdited(cmd.entity)
		if !g.runGuarded(cmd, queuer) && len(turns) > 1 {
			early, earlyQueuers = append(early, cmd), append(earlyQueuers, queuer)
		}
		if len(c.queue) > queued {
			turns = append(turns, turn{queued, len(c.queue)})
		}
	}
	g.turns, g.edited, g.queuers = turns, nil, nil
	c.reset()
}

// creditQueued puts down to a watcher the deferred commands that have no queuer yet.
func (g *core) creditQueued(queuer *store.Watcher) {
	for len(g.queuers) < len(g.deferred.queue) {
		g.queuers = append(g.queuers, queuer)
	}
}

func (g *core) queuerOf(position int) *store.Watcher {
	if position < len(g.queuers) {
		return g.queuers[position]
	}
	return nil
}

func (g *core) runGuarded(cmd command, queuer *store.Watcher) bool {
	if witness := g.Witness; witness != nil {
		witness.Enter(store.Actor{Watcher: queuer, Queued: true})
		defer witness.Leave()
	}
	defer g.keepFailure()
	return g.deferred.run(cmd)
}
