package sim

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/schedule"
)

// User code may panic anywhere. The caller hears of it, and nothing is left half done.

// A site is a kind of user code.
type site int32

const (
	nowhere site = iota
	inSystem
	inWatcher
	inMarshaler
	inPriority
	inBlend
	inInterest
)

var errTrap = errors.New("the game's own panic")

// A trap makes the next user code of one kind panic.
type trap struct{ armed atomic.Int32 }

func (t *trap) spring(at site) {
	if t.armed.CompareAndSwap(int32(at), int32(nowhere)) {
		panic(errTrap)
	}
}

// survive runs call with the trap armed. It returns an error if the trap sprang, and fails
// unless call then panicked or returned an error. Any other error is a failure too.
func (s *sim) survive(at site, call func() error) (err error) {
	s.trap.armed.Store(int32(at))
	defer func() {
		sprang := s.trap.armed.Swap(int32(nowhere)) != int32(at)
		if p := recover(); p != nil && sprang {
			err = fmt.Errorf("panic: %v", p)
		} else if p != nil {
			panic(p)
		}
		switch {
		case !sprang:
			s.must(err, "with no panic in the game")
		case err == nil:
			s.failf("a panic in the game's code did not reach the caller")
		default:
			s.notef("  the game's code panicked, at site %d", at)
		}
	}()
	return call()
}

// sometimes returns the site one time in four.
func (s *sim) sometimes(at site) site {
	if !s.calm && s.oneIn(4) {
		return at
	}
	return nowhere
}

// A fuse is saved, sent and compared by its marshaler.
type fuse struct{ length int }

// fuseTrap is that of the running simulation: a value cannot carry it through a file.
var fuseTrap *trap

func (f fuse) MarshalBinary() ([]byte, error) {
	fuseTrap.spring(inMarshaler)
	return strconv.AppendInt(nil, int64(f.length), 10), nil
}

func (f *fuse) UnmarshalBinary(data []byte) (err error) {
	f.length, err = strconv.Atoi(string(data))
	return err
}

var fuses = component("fuse", "gear",
	func(f *fuse, v value) { f.length = v.A },
	func(f fuse) value { return value{A: f.length} })

func init() { register(panics) }

func panics(s *sim) {
	fuseTrap = &s.trap
	s.kinds = append(s.kinds, fuses)

	// What a failing system has queued is dropped.
	failing := func(setup *schedule.Setup) schedule.Func {
		commands := setup.Commands()
		return func(schedule.Time) error {
			if s.trap.armed.Load() == int32(inSystem) {
				commands.Spawn(health{Points: -1})
			}
			s.trap.spring(inSystem)
			return nil
		}
	}
	s.plugins = append(s.plugins, func(*node) schedule.Plugin {
		return schedule.Plugin{Name: "panics", Systems: []schedule.System{schedule.PostUpdate.System("fail", failing)}}
	})
	s.opened = append(s.opened, func(n *node) {
		group.OnAdd(n.Group, func(entity.ID, health) { s.trap.spring(inWatcher) })
		group.OnSet(n.Group, func(entity.ID, bag) { s.trap.spring(inWatcher) })
		group.OnRemove(n.Group, func(entity.ID, target) { s.trap.spring(inWatcher) })
	})
	s.actions = append(s.actions, action{"edit, with a watcher that panics", 3, func() {
		e := oneOf(s, s.setting, s.removing, s.despawning, s.despawningTree)()
		s.notef("  %s", e.name)
		_ = s.survive(inWatcher, func() error { // the edit is whole either way
			e.direct()
			return nil
		})
		e.model()
	}})
}
