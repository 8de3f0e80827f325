package modeltest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/tags"
)

// TestMain sets defaults, which the command line overrides.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "40", "steps": "120", "nofailfile": "true"} {
		if err := flag.Set("rapid."+name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestGroupsAgreeWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newMachine(t)
		actions := map[string]func(*rapid.T){}
		for _, op := range operations {
			for i := range op.weight {
				actions[fmt.Sprintf("%s/%d", op.name, i)] = func(t *rapid.T) {
					m.t, m.Rand = t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), m.turn))
					m.turn++
					op.run(m)
					m.checkObservers()
				}
			}
		}
		t.Repeat(actions)
		m.t = t
		m.checkState()
	})
}

// An operation takes its details from a generator that rapid seeds, since a
// batch of a thousand draws would not shrink in useful time.
var operations = []struct {
	name   string
	weight int
	run    func(*machine)
}{
	{"spawn", 3, (*machine).spawnSome},
	{"despawn", 2, (*machine).despawnSome},
	{"set", 5, (*machine).setSome},
	{"mut", 3, (*machine).mutSome},
	{"remove", 3, (*machine).removeSome},
	{"bundle", 2, (*machine).editBundles},
	{"by name", 1, (*machine).editByName},
	{"tag", 3, (*machine).flipSome},
	{"commands", 2, (*machine).queueSome},
	{"hierarchy", 1, (*machine).editHierarchy},
	{"declare", 1, (*machine).declare},
	{"observe", 1, (*machine).observe},
	{"compact", 1, (*machine).compact},
	{"step", 2, (*machine).step},
	{"events", 2, (*machine).useEvents},
	{"index", 1, (*machine).useIndex},
	{"new query", 3, (*machine).newQuery},
	{"run queries", 10, (*machine).runQueries},
	{"edit matches", 2, (*machine).editMatches},
	{"save and load", 1, (*machine).saveAndLoad},
	{"replicate", 2, (*machine).replicate},
	{"check", 1, (*machine).checkState},
}

// machine drives the model and two groups. One is never observed or compacted
// and the other is at random, and still they must agree on handles and order.
type machine struct {
	*model
	*rand.Rand
	t               *rapid.T
	turn            uint64
	batch           int // the most entities that one operation spawns
	plain, observed *subject
	subjects        []*subject
	queries         []*query
	channels        map[string]*channel

	follower         *follower
	loadedSinceDelta bool
}

// subject is a real group with what a program would keep beside it.
type subject struct {
	*group.Group
	name     string
	keys     map[*kind]access
	bundles  map[*bundleKind]bundle
	indices  map[*kind]func(uint64) []entity.ID
	commands *group.Commands

	logs     map[string]uint64 // the sequence last read
	watchers []func()
	calls    []call
}

func newMachine(t *rapid.T) *machine {
	m := &machine{model: newModel(), t: t, plain: newSubject("plain"), observed: newSubject("observed"), channels: map[string]*channel{}}
	m.Rand = rand.New(rand.NewPCG(0, 0))
	m.subjects = []*subject{m.plain, m.observed}
	m.batch = rapid.SampledFrom([]int{300, 4, 70, 300, 1000, 5000}).Draw(t, "batch")
	return m
}

func newSubject(name string) *subject {
	s := &subject{
		Group: group.New(), name: name, keys: map[*kind]access{}, bundles: map[*bundleKind]bundle{},
		indices: map[*kind]func(uint64) []entity.ID{}, logs: map[string]uint64{},
	}
	for _, k := range kinds {
		s.keys[k] = k.keyed(s.Group)
	}
	for _, b := range bundleKinds {
		s.bundles[b] = b.open(s.Group)
	}
	s.commands = group.NewCommands(s.Group)
	for _, world := range []string{"core", "ui", "aside"} {
		s.addWorld(world)
	}
	return s
}

func (s *subject) addWorld(name string) {
	var defs []member.Definition
	for _, k := range kinds {
		if k.world == name {
			defs = append(defs, k.define())
		}
	}
	s.AddWorld(name, member.NewRegistry(defs...))
}

func (s *subject) tag(name string) *tags.Set { return tags.Named(s, name) }

func (s *subject) flip(e entity.ID, tag string, on bool) bool {
	if on {
		return s.tag(tag).Add(e)
	}
	return s.tag(tag).Remove(e)
}

// expect runs do on each group, and fails unless it gives what the model did.
func expect[T comparable](m *machine, what string, want T, do func(*subject) T) {
	for _, s := range m.subjects {
		if got := do(s); got != want {
			m.t.Fatalf("%s, %s group: got %v, want %v", what, s.name, got, want)
		}
	}
}

func expectAll[T comparable](m *machine, what string, want []T, do func(*subject) []T) {
	for _, s := range m.subjects {
		same(m, what+", "+s.name+" group", want, do(s))
	}
}

func same[T comparable](m *machine, what string, want, got []T) {
	if slices.Equal(want, got) {
		return
	}
	i := 0
	for i < min(len(want), len(got)) && want[i] == got[i] {
		i++
	}
	m.t.Fatalf("%s: got %d items, want %d; from %d on, got %v, want %v",
		what, len(got), len(want), i, got[i:min(len(got), i+5)], want[i:min(len(want), i+5)])
}

func oneOf[T any](m *machine, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m *machine) oneIn(n int) bool { return m.IntN(n) == 0 }

func (m *machine) value() uint64 { return m.Uint64N(1000) }

// anyHandle may be dead or zero.
func (m *machine) anyHandle() entity.ID {
	e := oneOf(m, m.handles...)
	for tries := m.IntN(8); tries > 0 && !m.living[e]; tries-- {
		e = oneOf(m, m.handles...)
	}
	return e
}

// someHandles returns a few handles, or a dense or sparse part of a stretch of them.
func (m *machine) someHandles() (picked []entity.ID) {
	if m.oneIn(2) {
		for range 1 + m.IntN(4) {
			picked = append(picked, m.anyHandle())
		}
		return picked
	}
	stretch, sparseness := m.handles[m.IntN(len(m.handles)):], oneOf(m, 1, 1, 2, 10, 50)
	if m.oneIn(3) {
		stretch = m.handles
	} else {
		stretch = stretch[:1+m.IntN(len(stretch))]
	}
	for _, e := range stretch {
		if m.oneIn(sparseness) {
			picked = append(picked, e)
		}
	}
	if m.oneIn(4) {
		m.Shuffle(len(picked), func(i, j int) { picked[i], picked[j] = picked[j], picked[i] })
	}
	return picked
}

func (m *machine) writable(k *kind) bool { return k != lates.kind || m.declared[k] }

func (m *machine) anyKind() *kind {
	for {
		if k := oneOf(m, kinds...); m.writable(k) {
			return k
		}
	}
}

func (m *machine) someKinds() (picked []*kind) {
	for _, i := range m.Perm(len(kinds)) {
		if k := kinds[i]; m.writable(k) && m.oneIn(2) {
			picked = append(picked, k)
		}
	}
	return picked
}
