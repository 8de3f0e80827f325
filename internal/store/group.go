package store

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/typemap"
)

// Group is the record behind a group.Group.
type Group struct {
	GroupOps
	Entities handle.Allocator
	// Version counts structural changes: of rows, of tags and of who is alive.
	Version uint64
	// Population is Version at the last birth or death.
	Population uint64
	// Declarations counts the components, tags and resource types that were made or declared.
	Declarations uint64
	Clock        Clock
	Peeks        Peeks // used only in a Checked build
	Moves        Moves
	// Observed is true while there is an observer. Operations then take the path
	// that announces, which gives the same state as the quick one.
	Observed bool
	// Replica is true while the shared entities belong to another group: spawns
	// are local, and only a batch can despawn a shared entity.
	Replica bool
	// ExactDeltas has each delta installed with Batch.Exact. It is for a replica that has
	// the watchers of its source, whose work the delta already holds.
	ExactDeltas bool
	// StandsIn, if set, reports whether a living local entity is a predicted spawn, whose
	// place a shared one is going to take.
	StandsIn func(entity.ID) bool

	Worlds     []*World     // the built-in member, then the users' in order
	Components []*Component // those with a member, in order of registration
	ByType     typemap.Map[Component]
	Resources  []*Definition // the declared resource types, for any scope
	Tags       []*Tag        // in order of creation
	TagsByType typemap.Map[Tag]
	Tagged     handle.Lists // the Tag.ID of each entity's tags
	Scope      Scope
	Log        *Log

	Tick       uint64
	Timeline   Timeline
	EventLimit int // the most events that one channel holds
	LogLimit   int // the most entries that one log holds
	// OnAccess, if set, is told of the types that each new query, key or index uses.
	OnAccess func(Access)
	// OnUse, if set, is told of every access as it happens, in a [Checked] build.
	OnUse func(Access)
	// Phase, if set, names the part of the frame that is running, for log entries.
	Phase func() string
	// Witness, if set, is told who is at work.
	Witness Witness

	homeless   homeless
	tagsByName map[string]*Tag
	audience   audience
	shield     shield
	voids      uint32
	followers  listeners[Jump]
	recalls    listeners[Recall]
	caches     listeners[struct{}]
	attached   typemap.Map[any]
}

// Access is the use of one component, tag, resource or channel, or of the allocator.
type Access struct {
	Component *Component
	Tag       *Tag
	Resource  *Resource
	Channel   *Channel
	Allocator bool
	Write     bool
	Required  bool // a query matches only entities that have the Component
	// Position is set if a query filters on writes to the Component. The query sees
	// those that are stamped later.
	Position *Stamp
	// Renew, set alone, stands for components that are yet to be registered. It
	// declares all those that now are.
	Renew func()
}

// Use passes an access to OnUse. Call it only under "if store.Checked".
func (g *Group) Use(a Access) {
	if g.OnUse != nil {
		g.OnUse(a)
	}
}

// Declare passes an access to OnAccess.
func (g *Group) Declare(a Access) {
	if g.OnAccess != nil {
		g.OnAccess(a)
	}
}

// Bump counts a structural change and returns the new Version, which belongs in
// the World.Version, Tag.Version or Population of what changed.
func (g *Group) Bump() uint64 {
	g.Version++
	return g.Version
}

// Void returns a handle that is never alive, and differs from the others that it returns.
func (g *Group) Void() entity.ID {
	g.voids++
	return handle.New(handle.FirstLocal-1-g.voids%(handle.FirstLocal/2), 0)
}

// GroupOps is implemented by package group. Its changes announce themselves and
// stamp what they write.
type GroupOps interface {
	// Install is the way in for state from outside. No watcher may be running.
	Install(b *Batch)
	// Rewind is the way in for the rollback engine, which alone changes the records
	// itself. It runs putBack as one operation that goes back to the state of a
	// moment, and lends it the rows of each of Group.Worlds.
	Rewind(cause Cause, to Moment, putBack func([]RowOps))
	// Edit returns how many entities it changed. No watcher may be running.
	Edit(edit Edit) int
	// Change gives living entities values of their own, as one operation that may lie within
	// another. It calls announced before what watchers have queued runs. No watcher may be running.
	Change(columns []ColumnChange, announced func())
	// Defer has a running watcher's call made in turn with its other queued changes.
	Defer(call func())
	// SetTag flips a tag on e and reports whether that changed anything.
	SetTag(e entity.ID, t *Tag, on bool) bool
	// Track starts stamping writes to c, and with adds also its arrivals.
	Track(c *Component, adds bool)
	// Watch adds a watcher, as group.OnAdd and its like do, for one kind of
	// change to a component or a tag, or with neither to who is alive.
	Watch(kind Kind, c *Component, t *Tag, call func(entity.ID)) (stop func())
}
