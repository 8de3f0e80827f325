package store

import (
	"reflect"
	"unsafe"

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
	Clock      Clock
	Moves      Moves
	// Observed is true while there is an observer. Operations then take the path
	// that announces, which gives the same state as the quick one.
	Observed bool
	// Replica is true while a delta.Replica owns the shared entities: spawns are
	// local, and a despawned shared index is not freed.
	Replica bool

	Worlds     []*World     // the built-in member, then the users' in order
	Components []*Component // those with a member, in order of registration
	ByType     typemap.Map[Component]
	Resources  []*Definition // the declared resource types, for any scope
	Tags       []*Tag        // in order of creation
	TagsByType typemap.Map[Tag]
	// EverTagged has the indices that got a tag since their last despawn.
	EverTagged handle.Set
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
	// Transactions is where package snapshot keeps its buffers between calls.
	Transactions any

	caches caches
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

// Tag is the record behind a tags.Set.
type Tag struct {
	*Definition // replaced when a lazily used marker is registered
	Members     handle.Set
	Version     uint64 // Group.Version at the last flip
	ID          int    // position in Group.Tags
	Group       *Group
	Public      Opener[Tag] // the *tags.Set
	Watchers    []Observer  // of this tag alone
}

// Flip adds or removes the living entity e and announces nothing.
func (t *Tag) Flip(e entity.ID, on bool) {
	if on {
		t.Members.Add(e.Index())
		t.Group.EverTagged.Add(e.Index())
	} else {
		t.Members.Remove(e.Index())
	}
	t.Version = t.Group.Bump()
	t.Group.NoteMove(e)
}

// GroupOps is implemented by package group. Its edits announce themselves and
// stamp what they write. Values are copied shallowly.
type GroupOps interface {
	// ComponentFor returns the record of t, which has no World if t is not
	// registered. It panics if t cannot be a component. Readers may call it.
	ComponentFor(t reflect.Type) *Component
	// ComponentNamed returns the registered component with that name, or nil.
	ComponentNamed(name string) *Component
	// ResourceNamed returns the declared resource with that name, or nil.
	ResourceNamed(name string) *Definition
	// Place registers c in the game member if it has no member yet.
	Place(c *Component)
	// Track starts stamping writes to c, and with adds also its arrivals.
	Track(c *Component, adds bool)
	// TagNamed returns the tag with that name, or nil.
	TagNamed(name string) *Tag
	// NewTag creates a tag. No tag has its name or type yet.
	NewTag(d *Definition) *Tag

	// Adopt brings exactly the handle e to life. Its index is vacant, and is left
	// out of Range.Issued and Range.Free: the caller answers for those.
	Adopt(e entity.ID)
	// Kill despawns a living entity, also a shared one on a replica.
	Kill(e entity.ID)
	// Despawn is the user's despawn: it refuses a shared entity on a replica.
	Despawn(e entity.ID) bool
	// Put sets or adds c on a living entity.
	Put(e entity.ID, c *Component, value unsafe.Pointer)
	// Take removes c from e and reports whether it was there.
	Take(e entity.ID, c *Component) bool
	// SetTag flips a tag on e and reports whether that changed anything.
	SetTag(e entity.ID, t *Tag, on bool) bool

	// DespawnTable, PutTable and TakeTable have the effect of Despawn, Put and Take
	// on each row of t, a table of w, in order. For PutTable and TakeTable c is in w.
	// They announce nothing, so they are for a group that is not Observed.
	DespawnTable(w *World, t *Table)
	PutTable(t *Table, c *Component, value unsafe.Pointer)
	TakeTable(t *Table, c *Component)

	// Observe adds an observer, and Unobserve removes it.
	Observe(o Observer)
	Unobserve(o Observer)
	// Watch adds a watcher, as group.OnAdd and its like do, for one kind of
	// change to a component or a tag, or with neither to who is alive.
	Watch(kind Kind, c *Component, t *Tag, call func(entity.ID)) (stop func())
	// Begin and End bracket an operation of many changes, and nest. What watchers
	// queued is applied, and a watcher's panic is raised, by the outermost End.
	Begin()
	End()
	// Unqueue cancels what watchers have queued for the shared state, transient
	// types aside, or with everything all that they have queued. The caller answers
	// for the handles that they reserved.
	Unqueue(everything bool)
	// Announce tells observers of a change that the caller makes through
	// WorldOps or Tag.Flip, between Begin and End.
	Announce(c Change)
	// AnnounceBirth announces the living e as just spawned with all that it has,
	// and AnnounceDeath as about to be despawned.
	AnnounceBirth(e entity.ID)
	AnnounceDeath(e entity.ID)
}
