package codec

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// plan guides a decoder from one part of an old shape into a node.
type plan struct {
	key, elem   *plan
	fields      map[string]fieldPlan // by saved name
	cases       map[string]casePlan  // by saved name
	defaults    []fieldDefault
	nullIsEmpty bool  // a slice of bytes becomes a string
	err         error // if the plan is unfinished; planning goes on after a case that fails
}

type fieldPlan struct {
	home *field // nil if the field is dropped
	plan *plan
}

type fieldDefault struct {
	home  *field
	value []byte
}

func (pl *plan) forKey() *plan {
	if pl == nil {
		return nil
	}
	return pl.key
}

func (pl *plan) forElem() *plan {
	if pl == nil {
		return nil
	}
	return pl.elem
}

// fillDefaults decodes each default anew, so that no two values share one.
func (pl *plan) fillDefaults(p unsafe.Pointer, room *Allowance) error {
	if pl == nil {
		return nil
	}
	for _, def := range pl.defaults {
		d := newDecoder(wire.NewReader(def.value), true)
		d.allowance = room
		if err := d.value(def.home.node, nil, def.home.in(p), DefaultDepth); err != nil {
			return InField(def.home.name, err)
		}
	}
	return nil
}

// Action is what loading did to a field or a type.
type Action uint8

// The actions. Added is a new field without a default, which is zero.
const (
	Renamed Action = iota
	Added
	Defaulted
	Converted
	Dropped
	Migrated
)

// Change is one difference between saved data and the type that it loads into.
type Change struct {
	Action   Action
	Path     string // empty for the whole value
	From, To string // the names, types or versions, where the action has them
}

type planner struct {
	universe *universe
	ev       *Evolution
	plans    map[planKey]*plan
	changes  []Change
}

type planKey struct {
	old *Shape
	new *node
}

func (p *planner) plan(old *Shape, n *node, path string) (pl *plan, err error) {
	pl = p.plans[planKey{old, n}]
	if pl != nil {
		return pl, pl.err
	}
	pl = &plan{}
	defer func(made *plan) { made.err = err }(pl)
	p.plans[planKey{old, n}] = pl
	if len(p.plans) > 4*maxShapeParts {
		return nil, Mismatchf("the saved shape is too intricate to match")
	}
	switch {
	case old.Kind == Struct && n.kind == Struct:
		return pl, p.structure(pl, old, n, path)
	case old.Kind == Variant && n.kind == Variant:
		p.variant(pl, old, n, path)
	case old.Kind == Pointer && n.kind == Pointer && old.Nests() == n.shape.Nests():
		pl.elem, err = p.plan(old.Elem, n.elem, path)
	case n.kind == Pointer && !n.shape.Nests() && !old.Kind.Nullable():
		p.converted(old, n, path)
		pl.elem, err = p.plan(old, n.elem, path)
	case old.Kind == Pointer && !old.Nests() && !n.kind.Nullable():
		p.converted(old, n, path)
		pl, err = p.plan(old.Elem, n, path)
		p.plans[planKey{old, n}] = pl
	case old.Kind == Map && n.kind == Map:
		if pl.key, err = p.plan(old.Key, n.key, path); err == nil {
			pl.elem, err = p.plan(old.Elem, n.elem, path)
		}
	case old.Kind.sequence() && n.kind.sequence():
		if old.Kind != n.kind || old.Len != n.shape.Len {
			p.converted(old, n, path)
		}
		pl.elem, err = p.plan(old.Elem, n.elem, path)
	case old.Kind == n.kind && old.Kind < Struct:
	case old.Kind.Number() && n.kind.Number(), old.Kind == String && n.shape.IsBytes(), old.IsBytes() && n.kind == String:
		pl.nullIsEmpty = old.Kind == Slice
		p.converted(old, n, path)
	default:
		err = InField(path, Mismatchf("saved as %.80v, which does not convert to %v", old, n.typ))
	}
	return pl, err
}

func (p *planner) converted(old *Shape, n *node, path string) {
	p.changes = append(p.changes, Change{Converted, path, old.String(), n.shape.String()})
}

func (p *planner) structure(pl *plan, old *Shape, n *node, path string) error {
	pl.fields = map[string]fieldPlan{}
	filled := make([]bool, len(n.fields))
	for _, saved := range old.Fields {
		home := p.home(old, n, path, saved.Name)
		if home == nil || filled[home.index] {
			savedPath := joinPath(path, saved.Name)
			if !slices.Contains(p.ev.Dropped, savedPath) {
				return InField(savedPath, Problemf(ErrUnknownField, "%v has no place for it", n.typ))
			}
			pl.fields[saved.Name] = fieldPlan{}
			p.changes = append(p.changes, Change{Action: Dropped, Path: savedPath})
			continue
		}
		filled[home.index] = true
		if home.name != saved.Name {
			p.changes = append(p.changes, Change{Renamed, joinPath(path, home.name), saved.Name, home.name})
		}
		inner, err := p.plan(saved.Shape, home.node, joinPath(path, home.name))
		if err != nil {
			return err
		}
		pl.fields[saved.Name] = fieldPlan{home, inner}
	}
	for i := range n.fields {
		if !filled[i] {
			if err := p.added(pl, n.fields[i], joinPath(path, n.fields[i].name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// home returns the field that takes a saved one. A rename applies only to data
// that lacks the new name, so a former name can be given to a new field.
func (p *planner) home(old *Shape, n *node, path, saved string) *field {
	for i := range n.fields {
		f := &n.fields[i]
		if slices.Contains(p.ev.Renames, Rename{joinPath(path, f.name), saved}) && old.Field(f.name) == nil {
			return f
		}
	}
	if f := n.byName[saved]; f != nil && f.index < len(n.fields) {
		return f
	}
	return nil
}

// added plans a field that the saved data lacks, and the defaults inside it.
func (p *planner) added(pl *plan, f field, path string) error {
	if i := slices.IndexFunc(p.ev.Defaults, func(d Default) bool { return d.Path == path }); i >= 0 {
		value, err := p.ev.Defaults[i].encodeFor(f.node, p.universe)
		pl.defaults = append(pl.defaults, fieldDefault{&f, value})
		p.changes = append(p.changes, Change{Action: Defaulted, Path: path})
		return err
	}
	hasDefaults := slices.ContainsFunc(p.ev.Defaults, func(d Default) bool { return strings.HasPrefix(d.Path, path+".") })
	if !hasDefaults || f.node.kind != Struct {
		p.changes = append(p.changes, Change{Action: Added, Path: path})
		return nil
	}
	for _, inner := range f.node.fields {
		inner.offset += f.offset
		if err := p.added(pl, inner, joinPath(path, inner.name)); err != nil {
			return err
		}
	}
	return nil
}
