package delta

import (
	"sync"

	"github.com/orrery/orrery/internal/deltafile"
)

// Usage is the bytes that one field has taken in a source's deltas.
type Usage struct {
	// Name is that of a component or a resource. It is empty for all that is no
	// value: headers, the names of types, sets of entities, tags.
	Name string
	// Field is a path such as "Min.X". It is empty for a value that is not split into fields.
	Field string
	Bytes int64
}

// Usage returns where the bytes of all the deltas so far have gone, the most first.
// An encoding counts each time that it is handed out. It is safe for concurrent use.
func (s *Source) Usage() []Usage {
	s.usage.lock.Lock()
	defer s.usage.lock.Unlock()
	var list []Usage
	for _, c := range s.usage.bits.Sorted() {
		list = append(list, Usage{c.Name, c.Field, (c.Bits + 7) / 8})
	}
	return list
}

type usage struct {
	lock sync.Mutex
	bits deltafile.Totals
}

// add counts a delta of some size.
func (u *usage) add(costs []deltafile.Cost, size int) {
	u.lock.Lock()
	defer u.lock.Unlock()
	u.bits.Add(costs, size)
}

func (e *encoder) noteCost(name, field string, size int) {
	e.costs = append(e.costs, deltafile.Cost{Name: name, Field: field, Bits: 8 * int64(size)})
}
