package sim

import (
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

const (
	rounds     = 4
	frames     = 20  // of a round, after which the game is left to settle
	calmFrames = 400 // the most that everything may take to settle
	frameTime  = 20 * time.Millisecond
)

var features []func(*sim)

func register(feature func(*sim)) { features = append(features, feature) }

// sim is the run of one seed.
type sim struct {
	*rand.Rand
	options
	hooks
	model   *model
	server  *node
	network *network
	frame   int
	epoch   int  // counts the loads and restarts of the server
	calm    bool // nothing new happens, so that clients can catch up
	trap    trap
	trace   []string

	// spawned holds the handles that watchers were issued, until the model asks for them.
	spawned map[cell][]entity.ID
	// loading is set during a load that keeps what watchers write.
	loading bool

	mu              sync.Mutex // guards what follows, as systems may run on workers
	failure         string
	calls, expected []string
}

// options differ from seed to seed. Any eight seeds in a row have every combination.
type options struct{ transactional, views, budgeted bool }

// hooks are what features append to. The package's documentation says what each is for.
type hooks struct {
	kinds   []*kind
	edits   []func() edit
	actions []action
	plugins []func(*node) schedule.Plugin
	opened  []func(*node)

	gained, losing []func(e entity.ID, k *kind)
	born, dying    []func(e entity.ID)
	jumped         []func(jump)
	connecting     []func(*peer) // once, when its client has been made
	broken         []func(*peer) // after its connection was cut

	started    []func()               // once, when the first server stands
	beforeTick []func()               // of the server; what they do to the model is undone with the tick
	afterTick  []func(committed bool) // likewise
	frameEnd   []func()
	stopped    []func()

	checks    []func()
	settled   []func() error
	configure []func(*netsync.ServerConfig, *netsync.ClientConfig)
}

type action struct {
	name   string
	weight int
	run    func()
}

// A jump is a way in which the server's time breaks off.
type jump int

const (
	restored jump = iota
	loaded
	restarted
)

func simulate(t *testing.T, seed uint64, features []func(*sim)) *sim {
	s := &sim{
		Rand:    rand.New(rand.NewPCG(seed, 0)),
		options: options{transactional: seed&1 != 0, views: seed&2 != 0, budgeted: seed&4 != 0},
		model:   newModel(),
		spawned: map[cell][]entity.ID{},
	}
	s.kinds = slices.Clone(basicKinds)
	synctest.Test(t, func(*testing.T) {
		for _, feature := range features {
			feature(s)
		}
		s.untilFailure(s.run)
		s.untilFailure(func() { callAll(s.stopped) })
		time.Sleep(time.Minute) // connections take a moment to hang up
	})
	return s
}

func (s *sim) untilFailure(run func()) {
	defer func() {
		if p := recover(); p != nil {
			s.failf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	run()
}

func (s *sim) run() {
	s.notef("%+v", s.options)
	s.server = s.newNode(serverName, authority)
	callAll(s.started)
	s.calm = true
	s.runFrame()
	for range rounds {
		// Each round leaves some actions out. With all of them, a load would soon hide what a lost packet did.
		actions := slices.DeleteFunc(slices.Clone(s.actions), func(action) bool { return s.oneIn(3) })
		s.calm = false
		for range frames {
			for range s.IntN(4) {
				s.act(actions)
			}
			s.runFrame()
		}
		s.settle()
	}
}

func (s *sim) act(actions []action) {
	total := 0
	for _, a := range actions {
		total += a.weight
	}
	pick := s.IntN(total)
	for _, a := range actions {
		pick -= a.weight
		if pick < 0 {
			s.notef("%s", a.name)
			a.run()
			s.check()
			return
		}
	}
}

func (s *sim) runFrame() {
	s.frame++
	s.tick()
	s.check()
	callAll(s.frameEnd)
	s.stopIfFailed()
	time.Sleep(frameTime)
	synctest.Wait()
}

func (s *sim) settle() {
	s.calm = true
	var waiting error
	for range calmFrames {
		s.runFrame()
		waiting = nil
		for _, settled := range s.settled {
			if err := settled(); err != nil {
				waiting = err
			}
		}
		if waiting == nil {
			return
		}
	}
	s.must(waiting, "after the game was left alone")
}

// check runs every invariant, and ends the run if anything has failed.
func (s *sim) check() {
	s.compare(s.server, s.model)
	if s.server.Tick() != s.model.tick {
		s.failf("the server is at tick %d, want %d", s.server.Tick(), s.model.tick)
	}
	callAll(s.checks)
	slices.Sort(s.calls)
	slices.Sort(s.expected)
	if !slices.Equal(s.calls, s.expected) {
		s.failf("the server called %q, want %q", s.calls, s.expected)
	}
	s.calls, s.expected = nil, nil
	s.stopIfFailed()
}

func (s *sim) stopIfFailed() {
	if s.failure != "" {
		panic(s.failure)
	}
}

// jump puts the model back to an earlier one, after the server has gone there.
func (s *sim) jump(how jump, to *model) {
	s.model = to.clone()
	if how != restored {
		s.epoch++
	}
	for _, jumped := range s.jumped {
		jumped(how)
	}
}

// called notes a call of user code by the library, which the model must expect within the same step.
func (s *sim) called(what ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, fmt.Sprintln(what...))
}

func (s *sim) expect(what ...any) { s.expected = append(s.expected, fmt.Sprintln(what...)) }

// failf keeps the first failure. It returns, as a panic in a callback could be taken for the game's.
func (s *sim) failf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == "" {
		s.failure = fmt.Sprintf(format, args...)
	}
}

func (s *sim) must(err error, what string) {
	if err != nil {
		s.failf("%s: %v", what, err)
		panic(err)
	}
}

func (s *sim) notef(format string, args ...any) {
	s.trace = append(s.trace, fmt.Sprintf("frame %d: ", s.frame)+fmt.Sprintf(format, args...))
}

func (s *sim) oneIn(n int) bool { return s.IntN(n) == 0 }

func oneOf[T any](s *sim, choices ...T) T { return choices[s.IntN(len(choices))] }

func callAll(hooks []func()) {
	for _, hook := range hooks {
		hook()
	}
}
