package join

// An interface value is two words, and the second is the address when the
// dynamic type is a pointer. Implementing makes one per column and then
// replaces that word for each row.

import (
	"iter"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// Implementing yields every component value whose pointer implements the
// interface I, in any member: by component name, then in the member's order. An
// entity comes once for each such component that it has. A value counts as
// written if some method of I has a pointer receiver.
func Implementing[I any](g *group.Group) iter.Seq2[entity.ID, I] {
	wanted, record := reflect.TypeFor[I](), store.Open(g)
	if wanted.Kind() != reflect.Interface {
		mistake("%v is not an interface; query a component with join.New1", wanted)
	}
	var queries []*query
	known := 0
	catchUp := func() {
		for _, c := range record.Components[known:] {
			if reflect.PointerTo(c.Type).Implements(wanted) {
				q := new(query)
				q.init(g, nil, wrapping{inner: c.Type, written: !c.Type.Implements(wanted)})
				queries = append(queries, q)
			}
		}
		known = len(record.Components)
	}
	catchUp()
	record.Declare(store.Access{Renew: func() {
		catchUp()
		for _, q := range queries {
			q.report(record.Declare)
		}
	}})
	return func(yield func(entity.ID, I) bool) {
		catchUp()
		// Sorted each time, as registering a type that was used lazily renames it.
		slices.SortStableFunc(queries, func(a, b *query) int { return strings.Compare(a.used[0].Name, b.used[0].Name) })
		for _, q := range queries {
			if !yieldAs(q, yield) {
				return
			}
		}
	}
}

func yieldAs[I any](q *query, yield func(entity.ID, I) bool) bool {
	var r run
	for s := r.start(q, false); s != nil; s = r.after(s) {
		value := reflect.NewAt(q.used[0].Type, s.address(0, 0, 1)).Interface().(I)
		for r.done = 0; r.done < s.rows && *r.version == r.seen; r.done++ {
			(*[2]unsafe.Pointer)(unsafe.Pointer(&value))[1] = s.address(r.done, 0, 1)
			if !yield(s.ids[s.rowOf(r.done)], value) {
				r.leave(s)
				return false
			}
		}
	}
	return true
}
