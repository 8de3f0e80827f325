package group

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Insert sets or adds each of the component values on e, with one move in each
// member. It returns false if e is not alive. A [Bundle] does the same faster.
func (g *Group) Insert(e entity.ID, components ...any) bool {
	var room [8]value
	return g.core.edit(e, g.core.valuesOf(room[:0], components), nil, nil)
}

// Exchange removes e's Old, if it has one, and sets v, as one change with one move in
// each member. Either type may be a component, or a type that [NewBundle] was given.
// It returns false if e is not alive.
//
//	group.Exchange[Walking](g, e, Running{Speed: 3})
func Exchange[Old, New any](g *Group, e entity.ID, v New) bool {
	var x exchange
	values, removed := x.plan(&g.core, reflect.TypeFor[Old](), reflect.TypeFor[New]())
	return g.core.edit(e, values, address(&v), removed)
}

// QueueExchange queues an [Exchange].
func QueueExchange[Old, New any](c *Commands, e entity.ID, v New) {
	var x exchange
	values, removed := x.plan(c.group, reflect.TypeFor[Old](), reflect.TypeFor[New]())
	c.edit(e, values, address(&v), removed)
}

// exchange is room for a plan, on the caller's stack.
type exchange struct {
	old, values [1]value
	removed     [8]*store.Component
}

// plan leaves out of removed what values brings back.
func (x *exchange) plan(g *core, old, fresh reflect.Type) (values []value, removed []*store.Component) {
	values, removed = g.fieldsOf(&x.values, fresh), x.removed[:0]
	for _, v := range values {
		g.checkWritable(v.component)
	}
	for _, f := range g.fieldsOf(&x.old, old) {
		if !slices.ContainsFunc(values, func(v value) bool { return v.component == f.component }) {
			removed = append(removed, f.component)
		}
	}
	return values, removed
}
