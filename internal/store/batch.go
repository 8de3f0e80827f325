package store

// Values are passed as raw addresses. Each leads to as many values of its
// component's or resource's type as its comment says.

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// Batch is state on its way into a group, from a file, a prefab or a delta. It has
// been checked, so installing it cannot fail. Values are copied shallowly.
//
// Watchers hear of its deaths and removals before any entity changes, and of all
// else once it is wholly in place. The fields take effect in their order here.
type Batch struct {
	Cause Cause
	Exact bool // drop what watchers do to a Loading or an Applying, as for any Replaying

	// Wipe despawns every shared entity, in an operation of its own so that what
	// watchers queue about them is not done to new ones with the same handles.
	Wipe     bool
	NewEpoch bool    // only with Wipe
	At       *Moment // if set, receives the moment of the new state before watchers see it

	Tick      *uint64         // nil leaves it
	Resources []ResourceValue // in order
	// Shared and Local, if set, replace Issued and Free of that range of handles.
	// No handle of Dead is freed, and none of Born is taken: the caller answers for that.
	Shared, Local *handle.Range
	Dead          []entity.ID
	Born          []entity.ID // at indices that are vacant by then; zero IDs are passed over
	Tables        []Rows
	Columns       []ColumnChange // at most one for each component
	Tags          []TagChange
}

// ResourceValue sets a resource to one value, or removes it if Value is nil.
type ResourceValue struct {
	Resource *Resource
	Value    unsafe.Pointer
}

// Rows gives some of a batch's Born, all local or all shared, the same components.
// Their rows are appended in this order.
type Rows struct {
	Entities []entity.ID
	Columns  []Values
}

// Values is one value for each entity of some Rows.
type Values struct {
	Component *Component
	Data      unsafe.Pointer
	Packed    []byte // in place of Data: what Codec.CheckPacked returned
}

// CopyTo writes the n values to p.
func (v Values) CopyTo(p unsafe.Pointer, n int) {
	if v.Packed != nil {
		v.Component.Codec.Unpack(v.Packed, p, n)
	} else {
		v.Component.CopyN(p, v.Data, n)
	}
}

// ColumnChange takes a component from some entities, and sets or adds it on others.
// An entity that several of them change moves once in each member.
type ColumnChange struct {
	Component *Component
	Removed   []entity.ID    // those that lack it are passed over
	Set       []entity.ID    // zero IDs are passed over, with their values
	Values    unsafe.Pointer // one for each of Set
}

// TagChange takes a tag from some entities and gives it to others. Those that need
// no flip are passed over.
type TagChange struct {
	Tag          *Tag
	Removed, Set []entity.ID
}

// Edit is one change to many entities: to Entities, or to every row of Table. It is
// a despawn if Component is nil, a removal if Value is, and else a set of that one value.
type Edit struct {
	Component *Component
	Value     unsafe.Pointer
	Entities  []entity.ID
	// Earlier, in a deferred call, is what Entities was when the watcher ran. Those that
	// no queued change has reached count too, as the watcher saw them before their loss.
	Earlier []entity.ID
	// Table, of World, is for a group that is not Observed and a Component of that
	// member. The caller refuses the despawn of shared entities on a replica.
	Table *Table
	World *World
}
