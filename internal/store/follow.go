package store

import (
	"iter"
	"reflect"
	"slices"
	"sync"
	"weak"

	"github.com/orrery/orrery/entity"
)

// Jump is a break in a group's timeline: a new epoch, a restore or an undone transaction.
type Jump struct {
	Cause    Cause
	NewEpoch bool
	// Version, in a rewind, is a Group.Version up to which no voided handle was alive.
	Version uint64
	// Voids reports whether a handle from before the jump may come to name another entity.
	Voids func(entity.ID) bool
	// Voided yields those of them that are shared and were ever alive. It is nil in a
	// new epoch, which voids every shared handle. Neither may be kept.
	Voided iter.Seq[entity.ID]
}

// Follow has jumped(owner) called after each jump, for as long as something else
// keeps owner alive. Event channels have been emptied or rewound by then. In a new
// epoch the old entities are gone and the new ones are yet to come. It must not
// change entities, and readers may call Follow.
func Follow[T any](g *Group, owner *T, jumped func(*T, Jump)) {
	g.followers.add(weakly(owner, jumped))
}

// Followed reports whether Follow was ever called.
func (g *Group) Followed() bool { return len(g.followers.list) > 0 }

// Jumped tells all that was given to Follow.
func (g *Group) Jumped(jump Jump) { g.followers.tell(jump) }

// Recall says that a rewind of a replica's source has voided a handle.
type Recall struct {
	Entity entity.ID
	// Since is the Group.Version before the state that said so. A stranger may have the handle
	// already, so what was asked for at a later [Group.DeltaVersion] is meant for that one.
	Since uint64
}

// FollowRecalls is Follow for the rewinds of a replica's source. The call comes after the state.
func FollowRecalls[T any](g *Group, owner *T, recalled func(*T, Recall)) {
	g.recalls.add(weakly(owner, recalled))
}

// Recalled tells all that was given to FollowRecalls.
func (g *Group) Recalled(recall Recall) { g.recalls.tell(recall) }

// DeltaVersion returns the Version while a delta is being applied, and otherwise 0.
func (g *Group) DeltaVersion() uint64 {
	if g.Timeline.Cause() != Applying {
		return 0
	}
	return g.Version
}

// AddCache has Compact call empty(owner) for as long as something else keeps
// owner alive. Readers may call it.
func AddCache[T any](g *Group, owner *T, empty func(*T)) {
	g.caches.add(weakly(owner, func(owner *T, _ struct{}) { empty(owner) }))
}

// EmptyCaches empties everything given to AddCache.
func (g *Group) EmptyCaches() { g.caches.tell(struct{}{}) }

// Attached returns the T that lives as long as the group does, and whether this
// call has made it. The first call for a type needs the group to itself.
func Attached[T any](g *Group) (attached *T, fresh bool) {
	if found := g.attached.Get(reflect.TypeFor[T]()); found != nil {
		return (*found).(*T), false
	}
	var made any = new(T)
	g.attached.Put(reflect.TypeFor[T](), &made)
	return made.(*T), true
}

// listener passes news on if told is set, and reports whether its owner is alive.
type listener[News any] func(news News, told bool) (alive bool)

func weakly[T, News any](owner *T, hear func(*T, News)) listener[News] {
	ref := weak.Make(owner)
	return func(news News, told bool) bool {
		owner := ref.Value()
		if owner != nil && told {
			hear(owner, news)
		}
		return owner != nil
	}
}

// listeners keeps none of its owners alive.
type listeners[News any] struct {
	adding  sync.Mutex
	list    []listener[News]
	pruneAt int
}

func (l *listeners[News]) add(next listener[News]) {
	l.adding.Lock()
	defer l.adding.Unlock()
	if len(l.list) >= l.pruneAt {
		var none News
		l.list = slices.DeleteFunc(slices.Clone(l.list), func(listen listener[News]) bool { return !listen(none, false) })
		l.pruneAt = 2*len(l.list) + 16
	}
	l.list = append(l.list, next)
}

func (l *listeners[News]) tell(news News) {
	for _, listen := range l.list {
		listen(news, true)
	}
}
