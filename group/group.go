package group

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

type (
	groupRef = store.Ref[store.Group]
	hostRef  = store.HostRef
)

// Group is one allocator of entities over any number of member worlds.
type Group struct {
	groupRef
	hostRef
	core     core
	children *Index[ChildOf, entity.ID]
}

// core implements store.GroupOps.
type core struct {
	store.Group
	routing
	operation
	placement
	rows        []store.RowOps // one for each of Worlds
	setters     []*setWatch
	compactions int
	shapes      shapes
	misses      uint // of shapes
}

// Option adjusts a new group.
type Option struct{ apply func(*core) }

// Strict makes writing an undeclared component panic instead of registering it.
func Strict() Option { return Option{func(g *core) { g.strict = true }} }

// StableOrder makes declaring a transient component beside saved ones in one world
// panic. Such a component moves rows, so two peers that differ in it would have equal
// hashes and yet visit entities in another order.
func StableOrder() Option { return Option{func(g *core) { g.keepsOrder = true }} }

// EventLimit sets how many events each channel holds. The default is 1,048,576.
func EventLimit(n int) Option {
	requirePositive("EventLimit", n)
	return Option{func(g *core) { g.EventLimit = n }}
}

// LogLimit sets how many entries each structural log holds. The default is 262,144.
func LogLimit(n int) Option {
	requirePositive("LogLimit", n)
	return Option{func(g *core) { g.LogLimit = n }}
}

func requirePositive(option string, n int) {
	if n < 1 {
		mistake("%s(%d) would hold nothing; pass 1 or more", option, n)
	}
}

// New returns a group with no entities and no members of the program's own.
func New(opts ...Option) *Group {
	g := &Group{}
	core := &g.core
	core.GroupOps, core.Scope.Group = core, &core.Group
	core.EventLimit, core.LogLimit = 1<<20, 1<<18
	core.Log = store.NewLog(&core.Group, nil)
	core.deferred = Commands{group: core, following: true} // it is empty at every jump
	g.groupRef, g.hostRef = store.RefTo(&core.Group), store.HostRefTo(&core.Scope)
	core.addWorld(hierarchyWorld, store.Open(hierarchy).Definitions)
	g.children = NewIndex(g, func(c ChildOf) entity.ID { return c.Parent })
	for _, opt := range opts {
		opt.apply(core)
	}
	return g
}

// Alive reports whether e names a living entity.
func (g *Group) Alive(e entity.ID) bool { return g.core.Entities.Alive(e) }

// Len returns the number of living entities, local ones included.
func (g *Group) Len() int { return g.core.Entities.Len() }

// Tick returns how many frames have ended.
func (g *Group) Tick() uint64 { return g.core.Tick }

// Step ends the frame, for the group and every member: it reports pointer
// writes to watchers, drops the events of the frame before, and counts the tick.
func (g *Group) Step() {
	if g.core.Timeline.Exact() {
		g.core.RefuseInWatcher("group", "end the frame while a state is put back")
	}
	if store.Checked {
		if err := g.core.Peeks.Check(); err != nil {
			mistake("%v", err)
		}
	}
	g.core.SettleWrites()
	g.ReportWrites()
	step(&g.core.Scope)
	for _, w := range g.core.Worlds {
		step(&w.Scope)
	}
	if g.core.Witness != nil {
		g.core.Witness.TickEnds()
	}
	g.core.Tick++
}

func step(scope *store.Scope) {
	for _, channel := range scope.Channels {
		channel.Step()
	}
}

// Log returns the log of births, deaths and tag flips.
func (g *Group) Log() *member.Log { return g.core.Log.Public.(*member.Log) }
