package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/cluster/internal/zonelog"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

// mostCatchUp is how many ticks an owner runs in a row after a delay. It drops the rest.
const mostCatchUp = 8

// reign is the time for which a process owns a zone. Each of its frames goes:
//
//	take in what gateways and other zones have brought
//	run the app for one step
//	send off the entities that it moves
//	commit, unless something has been taken in that no tick has played
//	tell others of what has become durable
//
// So a commit that has a join or an arrival also has the game's answer to it. The
// game's goroutine never calls NATS, whose client can block: the desk does that.
type reign struct {
	*Zone
	group   *group.Group
	writer  *zonelog.Writer
	journal *journal.Journal
	meters  zoneMeters

	desk    *desk
	books   *books
	hub     netseam.Hub // nil if the game has no server
	courier *courier
	news    *newsMark

	jumped     bool // the game has loaded or restored its group
	unrecorded bool // and the journal has had no commit since, so its ticks are another history's
	durable    uint64
	lastCommit uint64   // its tick
	due        []func() // wait for the next commit
	committed  []promise
	pulse      atomic.Int64 // of the loop, in Unix nanoseconds; zero before it begins
}

// promise is what is to be done once a commit is durable.
type promise struct {
	tick uint64
	keep []func()
}

func (r *reign) isAlive() bool {
	pulse := r.pulse.Load()
	return pulse == 0 || time.Since(time.Unix(0, pulse)) < r.config.Journal.MaxLag
}

func (r *reign) run(ctx context.Context) (err error) {
	r.pulse.Store(time.Now().UnixNano())
	config := r.config.Journal
	config.Replace = true
	r.durable, r.lastCommit = r.group.Tick(), r.group.Tick()
	if r.journal, err = journal.Open(r.writer, r.group, config); err != nil {
		return err
	}
	defer func() { err = r.explain(errors.Join(err, r.journal.Close())) }() // which releases the zone

	// The helpers outlast ctx, and stop before the next owner's begin.
	helping, stopHelpers := context.WithCancel(context.WithoutCancel(ctx))
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stopHelpers()
	r.meters = r.cluster.metrics.ofZone(r.name)
	defer r.meters.reset()
	r.news = newNewsMark(r.group)
	r.books = openBooks(r.group)
	if server := r.game.Server; server != nil {
		r.hub = store.Open(server).NewHub(r.books)
		defer r.hub.Close()
	}
	r.desk = newDesk(helping, r, &helpers)
	r.courier = newCourier(helping, r, &helpers)
	defer r.courier.close()
	if err := r.desk.open(); err != nil {
		return err
	}
	store.Follow(store.Open(r.group), r, (*reign).follow)
	r.reportAs(Owner, nil)
	if err := r.loop(ctx); err != nil {
		return err
	}
	return r.flush()
}

// explain says that the zone is lost, however that has shown.
func (r *reign) explain(err error) error {
	switch ended := r.writer.Err(); {
	case errors.Is(ended, journal.ErrDamaged), errors.Is(ended, nats.ErrConnectionClosed):
		return ended
	case errors.Is(ended, journal.ErrLocked) && !errors.Is(ended, zonelog.ErrReleased):
		return fmt.Errorf("%w: %w", ErrLost, ended)
	}
	return err
}

func (r *reign) loop(ctx context.Context) error {
	step := r.game.App.FixedStep()
	next := time.Now()
	for !r.game.App.Finished() {
		if over, err := r.waitUntil(ctx, next); over {
			return err
		}
		now := time.Now()
		r.pulse.Store(now.UnixNano())
		if now.Sub(next) > mostCatchUp*step {
			next = now
		}
		next = next.Add(step)
		if err := r.turn(step); err != nil {
			return err
		}
	}
	return nil
}

// waitUntil waits for a tick's time, and reports whether the reign is over instead. The end
// counts also where the tick is overdue, so no tick begins after it.
func (r *reign) waitUntil(ctx context.Context, due time.Time) (over bool, err error) {
	select {
	case <-ctx.Done():
	case <-r.writer.Done():
	case <-r.desk.deposed.Done():
	case <-time.After(time.Until(due)):
	}
	if err := cmp.Or(r.writer.Err(), context.Cause(r.desk.deposed)); err != nil {
		return true, err
	}
	return ctx.Err() != nil, nil
}

// turn runs a frame, or in a stall tries again to commit the last.
func (r *reign) turn(step time.Duration) error {
	began := time.Now()
	if r.Status().Role != Stalled {
		if err := r.frame(step); err != nil {
			return err
		}
	}
	var behind error
	if !r.news.isUnplayed() {
		switch err := r.commit(); {
		case errors.Is(err, journal.ErrBehind):
			behind = errors.Join(err, r.writer.Trouble())
		case errors.Is(err, journal.ErrDamaged):
			r.log.Error("the journal has a fault", "err", err)
		case err != nil:
			return err
		}
	}
	r.keepPromises()
	if err := r.send(); err != nil {
		return err
	}
	r.meters.observe(time.Since(began), r.journal.Status().Lag, len(r.books.players), r.courier.pending())
	if behind != nil {
		r.reportAs(Stalled, behind)
	} else {
		r.reportAs(Owner, errors.Join(r.writer.Trouble(), r.journal.Status().Err))
	}
	return nil
}

// send sends the gateways the frame's state and events.
func (r *reign) send() error {
	switch {
	case r.hub == nil:
		return nil
	case r.game.App.Finished(): // closing sends those of Shutdown too, and the game may have done it
		return r.game.Server.Close()
	}
	return r.hub.Send()
}

func (r *reign) frame(step time.Duration) error {
	app := r.game.App
	r.noticeJump()
	resources.Insert(r.group, Here{Zone: r.name, Durable: r.durable})
	r.desk.answer()
	if r.hub != nil {
		r.hub.Receive(r.writer.Trouble() != nil)
	}
	r.courier.receive()
	if r.books.takeNews() {
		r.news.set()
	}
	if err := app.Update(step); err != nil && !errors.Is(err, schedule.ErrFinished) {
		return err
	}
	r.noticeJump()
	r.courier.dispatch()
	return nil
}

// follow passes over an undone tick, which goes back no further than the frame's own books.
func (r *reign) follow(jump store.Jump) { r.jumped = r.jumped || jump.Cause != store.Undoing }

func (r *reign) noticeJump() {
	if !r.jumped {
		return
	}
	r.jumped, r.unrecorded, r.durable = false, true, 0
	r.due, r.committed = nil, nil // whoever waits for those asks again, as the courier does below
	r.books.rewrite()
	r.courier.review()
}

// onceDurable has a function called when the group's present state is durable, unless
// that state is taken back first.
func (r *reign) onceDurable(call func()) { r.due = append(r.due, call) }

func (r *reign) commit() error {
	if err := r.journal.Commit(); err != nil {
		return err
	}
	r.unrecorded = false
	if r.group.Tick() == r.lastCommit { // its tick may be durable already, which would say nothing of this commit
		return nil
	}
	r.lastCommit = r.group.Tick()
	if r.hub != nil {
		r.onceDurable(r.hub.Receipt())
	}
	r.committed = append(r.committed, promise{r.group.Tick(), r.due})
	r.due = nil
	return nil
}

func (r *reign) keepPromises() {
	durable, known := r.journal.Durable()
	if !known || r.unrecorded {
		return
	}
	r.durable = durable
	for len(r.committed) > 0 && r.committed[0].tick <= durable {
		for _, keep := range r.committed[0].keep {
			keep()
		}
		r.committed = r.committed[1:]
	}
}

// flush makes the present state durable. A paused game that has news waiting plays one
// more tick first, since no commit may have news without the game's answer.
func (r *reign) flush() error {
	if app := r.game.App; r.news.isUnplayed() && !app.Finished() {
		app.StepOnce()
		if err := r.turn(0); err != nil {
			return err
		}
	}
	if r.news.isUnplayed() { // the game has finished, and the next owner is brought that news again
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.config.Journal.MaxLag)
	defer cancel()
	if err := r.journal.Flush(ctx); err != nil {
		if ctx.Err() != nil { // closing would wait as long again
			r.writer.Abandon()
			_ = r.journal.Close() // it can only say that the writer has gone
		}
		return err
	}
	r.durable = r.group.Tick()
	r.reportAs(r.Status().Role, nil)
	return nil
}

func (r *reign) reportAs(role Role, err error) {
	r.report(Status{Role: role, Tick: r.group.Tick(), Durable: r.durable, Err: err})
}
