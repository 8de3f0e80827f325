package store

import (
	"iter"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/orrery/orrery/internal/typemap"
)

// Host is a group or a member world, or a type that embeds one.
type Host interface{ scope() *Scope }

// HostRef is embedded, under an unexported alias, in a public type that is a Host.
type HostRef struct{ record *Scope }

// HostRefTo returns the HostRef of a scope.
func HostRefTo(s *Scope) HostRef { return HostRef{s} }

func (h HostRef) scope() *Scope { return h.record }

// ScopeOf returns the events and resources of a host.
func ScopeOf(h Host) *Scope { return h.scope() }

// Scope holds the event channels and resources of one host.
type Scope struct {
	Name  string // the member's name, or "" for the group
	Group *Group

	Channels       []*Channel // in order of creation
	ChannelsByType typemap.Map[Channel]
	Resources      []*Resource // in order of creation, absent ones included
	ResourceByType typemap.Map[Resource]

	// TurnClock moves on with each event that a tapped channel is sent directly, and when
	// the systems that may have queued one have ended.
	TurnClock atomic.Uint64
}

// Scopes yields the group's own scope, and then those of its members.
func (g *Group) Scopes() iter.Seq[*Scope] {
	return func(yield func(*Scope) bool) {
		if !yield(&g.Scope) {
			return
		}
		for _, w := range g.Worlds {
			if !yield(&w.Scope) {
				return
			}
		}
	}
}

// DeclaredResources yields the places, in all scopes, of the resources that are
// declared and not transient. Some may be absent.
func (g *Group) DeclaredResources() iter.Seq2[*Definition, *Resource] {
	return func(yield func(*Definition, *Resource) bool) {
		for scope := range g.Scopes() {
			for _, d := range g.Resources {
				r := scope.ResourceByType.Get(d.Type)
				if r != nil && !d.Transient && !yield(d, r) {
					return
				}
			}
		}
	}
}

// Resource is the place of one singleton in one scope. It is saved and sent if
// Group.Resources declares its type. Writes to it are not tracked.
type Resource struct {
	Type    reflect.Type
	Value   unsafe.Pointer // never moves; zero while absent
	Present bool
	Lent    int // how many calls of resources.Lend hold it
	layout  Layout
}

// Resource returns the place for a resource of type t, making it if need be.
func (s *Scope) Resource(t reflect.Type) *Resource {
	r := s.ResourceByType.Get(t)
	if r == nil {
		r = &Resource{Type: t, Value: reflect.New(t).UnsafePointer(), layout: LayoutOf(t)}
		s.Resources = append(s.Resources, r)
		s.ResourceByType.Put(t, r)
	}
	return r
}

// PresentResources returns how many resources the scope holds.
func (s *Scope) PresentResources() (n int) {
	for _, r := range s.Resources {
		if r.Present {
			n++
		}
	}
	return n
}

// Assign makes the resource a shallow copy of the value at p.
func (r *Resource) Assign(p unsafe.Pointer) {
	r.layout.Copy(r.Value, p)
	r.Present = true
}

// Remove makes the resource absent.
func (r *Resource) Remove() {
	r.layout.Zero(r.Value, 1)
	r.Present = false
}

// Channel is the record of one event type in one scope.
type Channel struct {
	ChannelOps
	Type   reflect.Type
	Tapped bool // it has had a Tap, so its events need a Turn
}

// ChannelOps is implemented by package events.
type ChannelOps interface {
	// Step ends a frame.
	Step()
	// Len returns how many events events.Read would.
	Len() int
	// Ended returns how many of those, the first ones, were sent before the last Step.
	Ended() int
	// Event returns the address of the i'th of those.
	Event(i int) unsafe.Pointer
	// Clear drops every event.
	Clear()
	// Save copies the events and the positions of kept readers. It reuses old,
	// an earlier result of this channel, unless that is nil. Events with pointers
	// are copied by deepCopy.
	Save(old ChannelState, deepCopy DeepCopy) ChannelState
	// Restore rewinds to a result of Save, or with nil to before the first event.
	Restore(state ChannelState, deepCopy DeepCopy)
}

// DeepCopy makes the value of type t at dst a copy of src that shares no memory with it.
type DeepCopy func(t reflect.Type, dst, src unsafe.Pointer)

// ChannelState is a saved state of one channel.
type ChannelState interface {
	// Len returns how many events it holds.
	Len() int
}
