// Package identity gives entities ids that outlive their handles, their process and
// their group, and finds entities by them.
package identity

import (
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// ID is an entity's lasting identity: any text but the empty one, such as
// "faction/red", the key of a database, or the result of [New]. It is an ordinary
// component, and removing it frees the id. A clone has none.
type ID string

// Errors of [Index.Give].
var (
	// ErrTaken means that another entity has the id.
	ErrTaken = errors.New("the id is taken")
	// ErrInvalid means that the id is empty, or the entity is dead or has another id.
	ErrInvalid = errors.New("the id cannot be given")
)

// New returns an id of 128 random bits. Games in lockstep must make their own.
func New() ID { return ID(rand.Text()) }

// Define declares [ID], for a program that wants it in a member of its choice or
// with [member.Private]. Others only call [For].
func Define(opts ...member.Option) member.Definition {
	return member.Define[ID]("orrery.identity", opts...)
}

// Index finds the entities of one group by their ids. It follows loads, restores,
// imports and deltas. Goroutines that only read the group may share it.
type Index struct {
	group    *group.Group
	entities *group.Index[ID, ID]
}

// For returns the index of g, and declares [ID] if g has not. So call it before
// loading a file that has ids, and on both ends of a connection. It needs the group
// to itself. In the set-up of a system it counts as reading ID.
func For(g *group.Group) *Index {
	record := store.Open(g)
	component := record.ComponentFor(reflect.TypeFor[ID]())
	if !component.Declared {
		g.Register(Define())
	}
	x, fresh := store.Attached[Index](record)
	if fresh {
		*x = Index{g, group.NewIndex(g, func(id ID) ID { return id })}
	}
	record.Declare(store.Access{Component: component})
	return x
}

// Find returns the entity that has the id. If [Index.Give] was bypassed and several
// have it, that is the first in handle order.
func (x *Index) Find(id ID) (entity.ID, bool) { return x.entities.First(id) }

// Of returns the id of e.
func (x *Index) Of(e entity.ID) (ID, bool) { return group.Get[ID](x.group, e) }

// Give gives e an id that no other entity has. It is a structural change: a system
// needs the whole group, and in a watcher it is checked at once and made in turn.
func (x *Index) Give(e entity.ID, id ID) error {
	present, has := x.Of(e)
	holder, taken := x.Find(id)
	switch {
	case id == "":
		return fmt.Errorf("identity: %w: it is empty; identity.New makes one", ErrInvalid)
	case !x.group.Alive(e):
		return fmt.Errorf("identity: %w: entity %v is not alive", ErrInvalid, e)
	case present == id:
		return nil
	case has:
		return fmt.Errorf("identity: %w: entity %v has the id %.80q; remove that first", ErrInvalid, e, present)
	case taken:
		return fmt.Errorf("identity: %w: entity %v has %.80q", ErrTaken, holder, id)
	}
	group.Set(x.group, e, id)
	return nil
}
