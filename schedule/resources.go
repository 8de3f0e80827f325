package schedule

import (
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Resource returns the resource T, for the system to read and write. It must
// exist when the app is composed. The pointer stays valid, also across a load.
func Resource[T any](s *Setup) *T { return obtain[T](s, writes) }

// ReadResource is [Resource] for a system that only reads it.
func ReadResource[T any](s *Setup) ReadOnly[T] { return ReadOnly[T]{obtain[T](s, reads)} }

// ReadOnly is a resource that a system may read.
type ReadOnly[T any] struct{ value *T }

// Get returns a shallow copy of the resource.
func (v ReadOnly[T]) Get() T { return *v.value }

// Peek reads the resource without a copy. Writing through the pointer is a mistake.
func (v ReadOnly[T]) Peek() *T { return v.value }

func obtain[T any](s *Setup, m mode) *T {
	made, r := s.open(), store.ScopeOf(s.host).Resource(reflect.TypeFor[T]())
	if !r.Present {
		s.fault(ErrMissing, "uses the resource %v; add one to a plugin's Resources, or insert it before New", r.Type)
	}
	made.access.add(subject{resource: r}, m)
	return (*T)(r.Value)
}

// ReadKey is group.KeyOf for a system that only reads the component T.
func ReadKey[T any](s *Setup) Key[T] {
	made, record := s.open(), s.app.record
	declare := record.OnAccess
	defer func() { record.OnAccess = declare }()
	record.OnAccess = func(a store.Access) { made.access.add(subjectOf(a), reads) }
	return Key[T]{group.KeyOf[T](s.Group)}
}

// Key reads one component by entity.
type Key[T any] struct{ key group.Key[T] }

// Get returns a shallow copy of e's T.
func (k Key[T]) Get(e entity.ID) (T, bool) { return k.key.Get(e) }

// Peek reads e's T without a copy, or returns nil if it has none. Writing through the pointer is a mistake.
func (k Key[T]) Peek(e entity.ID) *T { return k.key.Peek(e) }

// Has reports whether e is alive and has a T.
func (k Key[T]) Has(e entity.ID) bool { return k.key.Has(e) }
