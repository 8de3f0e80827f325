package store

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
)

// Role is what a type is used as.
type Role uint8

// The roles.
const (
	AsComponent Role = iota
	AsResource
	AsTag
)

func (r Role) String() string { return [...]string{"component", "resource", "tag"}[r] }

// Definition is what a program declared about a type. It never changes once
// made, and groups share it.
type Definition struct {
	Role Role
	Type reflect.Type // nil for a tag that has only a name
	// Name is what files and the wire call the type. An undeclared type goes by
	// its package path and type name.
	Name      string
	Declared  bool
	Transient bool // never saved, never sent
	Private   bool // saved, never sent
	// Note marks a tag or a component as the library's own record of its entities, which a copy of them lacks.
	Note      bool
	Formerly  []string
	Codec     *codec.Codec // nil if undeclared, transient or a tag
	Evolution codec.Evolution
	Link      *Link       // nil unless the component is a relation
	Grids     []grid.Grid // one for each of Codec.Leaves, or nil if none is quantized
}

// Undeclared returns the definition of a type that was used without one.
func Undeclared(role Role, t reflect.Type) *Definition {
	name := t.String()
	if t.Name() != "" && t.PkgPath() != "" {
		name = t.PkgPath() + "." + t.Name()
	}
	return &Definition{Role: role, Type: t, Name: name}
}

// Registry is the record behind a member.Registry.
type Registry struct {
	Definitions []*Definition
}

// CheckDistinct returns an error if one of the added definitions has the type,
// or a present or former name, of another in the same role.
func CheckDistinct(existing, added []*Definition) error {
	for i, d := range added {
		if d == nil {
			return errors.New("a Definition is the zero value; make it with member.Define")
		}
		for _, others := range [][]*Definition{existing, added[:i]} {
			for _, other := range others {
				if err := d.clash(other); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Answers reports whether name is the definition's present or a former name.
func (d *Definition) Answers(name string) bool {
	return d.Name == name || slices.Contains(d.Formerly, name)
}

func (d *Definition) clash(other *Definition) error {
	switch {
	case d.Role != other.Role:
		return nil
	case d.Type == other.Type:
		return fmt.Errorf("%v %v is defined twice, as %q and as %q; keep one definition", d.Role, d.Type, other.Name, d.Name)
	case other.Answers(d.Name) || slices.ContainsFunc(d.Formerly, other.Answers):
		return fmt.Errorf("%vs %v (%q) and %v (%q) share a present or former name; give each its own",
			d.Role, other.Type, other.Name, d.Type, d.Name)
	}
	return nil
}

// DeepCopy makes the n values at dst copies of those at src that share no memory
// with them. The two may be the same. It fails only if a type's own marshaler does.
func (d *Definition) DeepCopy(dst, src unsafe.Pointer, n int) error {
	if d.Codec != nil {
		return d.Codec.Copy(dst, src, n)
	}
	codec.CopierFor(d.Type).Copy(dst, src, n)
	return nil
}

// HasHandles reports whether Remap can find a handle in a value.
func (d *Definition) HasHandles() bool {
	if d.Codec != nil {
		return d.Codec.HasHandles()
	}
	return codec.CopierFor(d.Type).HasHandles()
}

// Remap replaces each handle e in the n values at p, but the zero one, with to(e).
// It fails if two keys of a map become one.
func (d *Definition) Remap(p unsafe.Pointer, n int, to func(entity.ID) entity.ID) error {
	if d.Codec != nil {
		return d.Codec.Remap(p, n, to)
	}
	return codec.CopierFor(d.Type).Remap(p, n, to)
}

// HoldsHandle reports whether the value at p holds a handle that matches.
func (d *Definition) HoldsHandle(p unsafe.Pointer, matches func(entity.ID) bool) (found bool) {
	_ = d.Remap(p, 1, func(e entity.ID) entity.ID { // it cannot fail, as no key changes
		found = found || matches(e)
		return e
	})
	return found
}
