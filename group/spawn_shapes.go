package group

// An interface is two words: its type, and the address of its value. A type of one
// pointer is the exception, which a shape leaves to the slower way.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// shape remembers the tables for one list of types that Spawn was given.
type shape struct {
	types       []unsafe.Pointer
	compactions int // of the group, when it was made
	homes       []shapeHome
}

type shapeHome struct {
	rows      store.RowOps
	edge      *store.Edge
	arguments []int // the position in the list of each column of edge.To
}

// shapes holds the latest shape for each hash of its types.
type shapes [64]*shape

func wordsOf(v *any) *[2]unsafe.Pointer { return (*[2]unsafe.Pointer)(unsafe.Pointer(v)) }

func (s *shapes) slot(components []any) **shape {
	var hash uint64
	for i := range components {
		hash = (hash + uint64(uintptr(wordsOf(&components[i])[0]))) * 0x9e3779b97f4a7c15
	}
	return &s[hash>>58]
}

func (s *shape) fits(components []any, compactions int) bool {
	if s == nil || len(s.types) != len(components) || s.compactions != compactions {
		return false
	}
	for i, t := range s.types {
		if t != wordsOf(&components[i])[0] {
			return false
		}
	}
	return true
}

// spawnShared is Spawn outside watchers and replicas.
func (g *core) spawnShared(components []any) entity.ID {
	slot := g.shapes.slot(components)
	s := *slot
	if !s.fits(components, g.compactions) {
		return g.spawnAndLearn(slot, components)
	}
	e := g.Entities.Issue(false)
	g.Population = g.Bump()
	for i := range s.homes {
		h := &s.homes[i]
		row := h.rows.Move(e, h.edge)
		for k, column := range h.edge.To.Columns {
			column.Copy(column.At(row), wordsOf(&components[h.arguments[k]])[1])
		}
	}
	if g.Observed {
		g.announceBirths([]entity.ID{e})
	}
	return e
}

// spawnAndLearn fills an empty slot at once. It takes over a full one only now and then,
// so that two shapes with one hash do not allocate at every turn.
func (g *core) spawnAndLearn(slot **shape, components []any) entity.ID {
	var room [8]value
	values := g.valuesOf(room[:0], components)
	g.misses++
	if (*slot == nil || (*slot).compactions != g.compactions || g.misses%1024 == 0) && passedByAddress(values, components) {
		*slot = g.newShape(values, components)
	}
	return g.spawnOne(false, values, nil)
}

// passedByAddress reports whether each argument is one registered component that its
// interface points to.
func passedByAddress(values []value, components []any) bool {
	if len(values) != len(components) {
		return false
	}
	for i, v := range values {
		if v.component.World == nil || v.at != wordsOf(&components[i])[1] || v.component.Type != reflect.TypeOf(components[i]) {
			return false
		}
	}
	return true
}

func (g *core) newShape(values []value, components []any) *shape {
	s := &shape{compactions: g.compactions}
	for i := range components {
		s.types = append(s.types, wordsOf(&components[i])[0])
	}
	for _, m := range arrivals(nil, false, values) {
		h := shapeHome{rows: g.rowsOf(m.world), edge: g.resolved(m.world, m.edge)}
		for _, column := range h.edge.To.Columns {
			h.arguments = append(h.arguments, slices.IndexFunc(values, func(v value) bool { return v.component == column.Component }))
		}
		s.homes = append(s.homes, h)
	}
	return s
}
