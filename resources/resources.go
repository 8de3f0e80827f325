package resources

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// Host is a group, a member world, or a type that embeds one.
type Host interface{ store.Host }

// Insert sets the host's T. The first insertion of a type needs the group to itself.
func Insert[T any](h Host, v T) {
	r := store.ScopeOf(h).Resource(reflect.TypeFor[T]())
	if store.Checked {
		store.ScopeOf(h).Group.Use(store.Access{Resource: r, Write: true})
	}
	*(*T)(r.Value), r.Present = v, true
}

// InsertAll inserts each value under its own type.
func InsertAll(h Host, values ...any) {
	if slices.Contains(values, nil) {
		panic("resources: nil has no type to be stored under; use resources.Insert[T]")
	}
	for _, v := range values {
		r := store.ScopeOf(h).Resource(reflect.TypeOf(v))
		if store.Checked {
			store.ScopeOf(h).Group.Use(store.Access{Resource: r, Write: true})
		}
		reflect.NewAt(r.Type, r.Value).Elem().Set(reflect.ValueOf(v))
		r.Present = true
	}
}

// Get returns a copy of the host's T.
func Get[T any](h Host) (v T, ok bool) {
	if r := find[T](h, false); r != nil {
		return *(*T)(r.Value), true
	}
	return v, false
}

// Mut returns a pointer to the host's T, or nil if it has none.
func Mut[T any](h Host) *T {
	if r := find[T](h, true); r != nil {
		return (*T)(r.Value)
	}
	return nil
}

// Must returns a pointer to the host's T, and panics if it has none.
func Must[T any](h Host) *T { return (*T)(require[T](h).Value) }

// Remove takes out the host's T and returns it. It panics while T is lent.
func Remove[T any](h Host) (v T, ok bool) {
	r := find[T](h, true)
	if r == nil {
		return v, false
	}
	v = *(*T)(r.Value)
	remove(r)
	return v, true
}

func remove(r *store.Resource) {
	if r.Lent > 0 {
		panic(fmt.Sprintf("resources: %v is lent; remove it after resources.Lend returns", r.Type))
	}
	r.Remove()
}

func find[T any](h Host, write bool) *store.Resource {
	return present(store.ScopeOf(h), reflect.TypeFor[T](), write)
}

func present(scope *store.Scope, t reflect.Type, write bool) *store.Resource {
	if r := scope.ResourceByType.Get(t); r != nil && r.Present {
		if store.Checked {
			scope.Group.Use(store.Access{Resource: r, Write: write})
		}
		return r
	}
	return nil
}

func require[T any](h Host) *store.Resource {
	r := find[T](h, true)
	if r == nil {
		scope, t := store.ScopeOf(h), reflect.TypeFor[T]()
		panic(fmt.Sprintf("resources: %s has no %v%s", hostName(scope), t, advice(scope, t)))
	}
	return r
}

// advice says how to get the absent resource t, and names a near miss if there is one.
func advice(scope *store.Scope, t reflect.Type) string {
	holds := func(s *store.Scope, t reflect.Type) bool {
		r := s.ResourceByType.Get(t)
		return r != nil && r.Present
	}
	if holds(scope, reflect.PointerTo(t)) {
		return fmt.Sprintf(", but it has a *%v; insert the value and not its address, or ask for the pointer type", t)
	}
	if t.Kind() == reflect.Pointer && holds(scope, t.Elem()) {
		return fmt.Sprintf(", but it has a %v; ask for that type", t.Elem())
	}
	return "; add one with resources.Insert"
}

func hostName(scope *store.Scope) string {
	if scope.Name == "" {
		return "the group"
	}
	return fmt.Sprintf("world %q", scope.Name)
}
