package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/savefile"
)

// differ walks two saves.
type differ struct {
	yield          func(Difference) bool
	entity         entity.ID // that is being compared
	found, stopped bool
}

func (d *differ) report(difference Difference) {
	difference.Entity, d.found = d.entity, true
	d.stopped = d.stopped || !d.yield(difference)
}

// merge walks two sorted lists, passing nil for an item that one of them lacks.
func merge[T any](a, b []T, compare func(T, T) int, visit func(a, b *T)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && compare(a[0], b[0]) < 0:
			visit(&a[0], nil)
			a = a[1:]
		case len(a) == 0 || compare(a[0], b[0]) > 0:
			visit(nil, &b[0])
			b = b[1:]
		default:
			visit(&a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// presence reports an item that only one side has.
func presence[T any](d *differ, path string, a, b *T) {
	if a == nil {
		d.report(Difference{Kind: OnlyInB, Path: path})
	} else if b == nil {
		d.report(Difference{Kind: OnlyInA, Path: path})
	}
}

func (d *differ) saves(a, b *Save) {
	d.json("tick", fmt.Sprint(a.file.Tick), fmt.Sprint(b.file.Tick))
	d.described("header", a.file.Header, b.file.Header)
	merge(a.file.Components, b.file.Components, func(a, b *savefile.Type) int { return cmp.Compare(a.Name, b.Name) },
		func(a, b **savefile.Type) {
			if a != nil && b != nil {
				d.types("component "+(*a).Name, *a, *b)
			}
		})
	merge(a.entities, b.entities, func(a, b savefile.Entity) int { return entity.Compare(a.ID, b.ID) }, d.entities)
	d.entity = entity.ID{}
	merge(a.file.Resources, b.file.Resources, savefile.CompareResources, func(a, b *savefile.Resource) {
		d.described("resource "+cmp.Or(a, b).Title(), valueOf(a), valueOf(b))
	})
	if !d.found {
		d.future(a, b)
	}
}

func valueOf(r *savefile.Resource) *savefile.Value {
	if r == nil {
		return nil
	}
	return &r.Value
}

// future reports what makes games with equal contents go on differently.
func (d *differ) future(a, b *Save) {
	if a.issued != b.issued || !slices.Equal(a.file.Free, b.file.Free) {
		d.report(otherHandles)
	}
	sameRows := func(a, b savefile.Table) bool { return slices.Equal(a.Entities, b.Entities) }
	if a.ordered && b.ordered && !slices.EqualFunc(a.file.Tables, b.file.Tables, sameRows) {
		d.report(otherOrder)
	}
}

func (d *differ) types(path string, a, b *savefile.Type) {
	d.json(path+" version", fmt.Sprint(a.Version), fmt.Sprint(b.Version))
	if !a.Shape.Equal(b.Shape) {
		d.report(Difference{Kind: Changed, Path: path + " shape", A: a.Shape.String(), B: b.Shape.String()})
	}
}

func (d *differ) described(path string, a, b *savefile.Value) {
	if a != nil && b != nil {
		d.types(path, a.Type, b.Type)
	}
	d.value(path, a, b)
}

func (d *differ) entities(a, b *savefile.Entity) {
	d.entity = cmp.Or(a, b).ID
	presence(d, "", a, b)
	a, b = cmp.Or(a, &savefile.Entity{}), cmp.Or(b, &savefile.Entity{})
	merge(a.Components, b.Components, func(a, b savefile.Value) int { return cmp.Compare(a.Name, b.Name) },
		func(a, b *savefile.Value) { d.value(cmp.Or(a, b).Name, a, b) })
	merge(a.Tags, b.Tags, cmp.Compare, func(a, b *string) { presence(d, "tag "+*cmp.Or(a, b), a, b) })
}
