package group

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// Errors of access by name.
var (
	ErrUnknownComponent = errors.New("group: no such component")
	ErrAbsent           = errors.New("group: the entity is dead or lacks the component")
	ErrValue            = errors.New("group: bad value")
)

// ComponentInfo describes a registered component.
type ComponentInfo struct {
	Name      string // for an undeclared one, its package path and type name
	Type      reflect.Type
	World     string
	Declared  bool
	Transient bool
	Private   bool
}

// Schema returns the registered components, sorted by name.
func (g *Group) Schema() []ComponentInfo {
	var schema []ComponentInfo
	for _, c := range g.core.Components {
		schema = append(schema, ComponentInfo{
			Name: c.Name, Type: c.Type, World: c.World.Name,
			Declared: c.Declared, Transient: c.Transient, Private: c.Private,
		})
	}
	slices.SortStableFunc(schema, func(a, b ComponentInfo) int { return cmp.Compare(a.Name, b.Name) })
	return schema
}

// Components returns the sorted names of e's components in all members.
func (g *Group) Components(e entity.ID) []string {
	if !g.Alive(e) {
		return nil
	}
	var names []string
	for _, w := range g.core.Worlds {
		names = w.TableOf(e).AppendNames(names)
	}
	slices.Sort(names)
	return names
}

// GetCBOR returns e's component of that name as CBOR, a struct as a map by field name.
func (g *Group) GetCBOR(e entity.ID, name string) ([]byte, error) {
	c, coder, err := g.core.codecNamed(name)
	if err != nil {
		return nil, err
	}
	v := c.Pointer(e)
	if v == nil {
		return nil, fmt.Errorf("%w: %v, %q", ErrAbsent, e, name)
	}
	data, err := coder.Append(nil, v)
	if err != nil {
		return nil, fmt.Errorf("%w for %q: %w", ErrValue, name, err)
	}
	return data, nil
}

// SetCBOR sets or adds e's component of that name. Fields that data leaves out
// are zero. On an error nothing changes.
func (g *Group) SetCBOR(e entity.ID, name string, data []byte) error {
	c, coder, err := g.core.codecNamed(name)
	if err != nil {
		return err
	}
	v := c.Allocate(1)
	if err := coder.Decode(data, v); err != nil {
		return fmt.Errorf("%w for %q: %w", ErrValue, name, err)
	}
	if !g.core.set(e, c, v) {
		return fmt.Errorf("%w: %v, %q", ErrAbsent, e, name)
	}
	return nil
}

// RemoveNamed is [Remove] for the component of that name.
func (g *Group) RemoveNamed(e entity.ID, name string) bool {
	c := g.core.ComponentNamed(name)
	return c != nil && g.core.remove(e, c)
}

func (g *core) codecNamed(name string) (*store.Component, *codec.Codec, error) {
	c := g.ComponentNamed(name)
	if c == nil {
		return nil, nil, fmt.Errorf("%w: %q", ErrUnknownComponent, name)
	}
	coder, err := codec.For(c.Type)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %q has no CBOR form: %w", ErrValue, name, err)
	}
	return c, coder, nil
}
