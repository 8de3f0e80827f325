package resources

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// Errors of access by name.
var (
	ErrUnknown = errors.New("resources: no such resource")
	ErrAbsent  = errors.New("resources: the host lacks the resource")
	ErrValue   = errors.New("resources: bad value")
)

// Info describes a resource.
type Info struct {
	Name      string // for an undeclared one, its package path and type name
	Type      reflect.Type
	Declared  bool
	Transient bool
	Private   bool
}

// List returns the resources that the host has, sorted by name.
func List(h Host) []Info {
	var list []Info
	scope := store.ScopeOf(h)
	for _, r := range scope.Resources {
		if r.Present {
			d := definitionOf(scope.Group, r.Type)
			list = append(list, Info{Name: d.Name, Type: d.Type, Declared: d.Declared, Transient: d.Transient, Private: d.Private})
		}
	}
	slices.SortStableFunc(list, func(a, b Info) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// GetCBOR returns the host's resource of that name as CBOR, a struct as a map by field name.
func GetCBOR(h Host, name string) ([]byte, error) {
	scope := store.ScopeOf(h)
	t, coder, err := codecNamed(scope, name)
	if err != nil {
		return nil, err
	}
	r := present(scope, t, false)
	if r == nil {
		return nil, fmt.Errorf("%w: %q", ErrAbsent, name)
	}
	data, err := coder.Append(nil, r.Value)
	if err != nil {
		return nil, fmt.Errorf("%w for %q: %w", ErrValue, name, err)
	}
	return data, nil
}

// SetCBOR sets the host's resource of that name, which is declared or was on the host
// before. Fields that data leaves out are zero. On an error nothing changes.
func SetCBOR(h Host, name string, data []byte) error {
	t, coder, err := codecNamed(store.ScopeOf(h), name)
	if err != nil {
		return err
	}
	v := reflect.New(t)
	if err := coder.Decode(data, v.UnsafePointer()); err != nil {
		return fmt.Errorf("%w for %q: %w", ErrValue, name, err)
	}
	InsertAll(h, v.Elem().Interface())
	return nil
}

// RemoveNamed is [Remove] for the resource of that name.
func RemoveNamed(h Host, name string) bool {
	scope := store.ScopeOf(h)
	r := present(scope, typeNamed(scope, name), true)
	if r != nil {
		remove(r)
	}
	return r != nil
}

func definitionOf(g *store.Group, t reflect.Type) *store.Definition {
	if i := slices.IndexFunc(g.Resources, func(d *store.Definition) bool { return d.Type == t }); i >= 0 {
		return g.Resources[i]
	}
	return store.Undeclared(store.AsResource, t)
}

// typeNamed returns nil if no resource has that name.
func typeNamed(scope *store.Scope, name string) reflect.Type {
	if d := scope.Group.ResourceNamed(name); d != nil {
		return d.Type
	}
	for _, r := range scope.Resources {
		if definitionOf(scope.Group, r.Type).Name == name {
			return r.Type
		}
	}
	return nil
}

func codecNamed(scope *store.Scope, name string) (reflect.Type, *codec.Codec, error) {
	t := typeNamed(scope, name)
	if t == nil {
		return nil, nil, fmt.Errorf("%w: %q", ErrUnknown, name)
	}
	coder, err := codec.For(t)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %q has no CBOR form: %w", ErrValue, name, err)
	}
	return t, coder, nil
}
