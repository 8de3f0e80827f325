package delta

import "github.com/orrery/orrery/internal/deltafile"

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
func (s *Source) Usage() []Usage { return usageOf(&s.meter) }

func usageOf(m *deltafile.Meter) []Usage {
	var list []Usage
	for _, c := range m.Sorted() {
		list = append(list, Usage{c.Name, c.Field, (c.Bits + 7) / 8})
	}
	return list
}

// count adds a delta to the usage of the source, and to that of a client, which may be nil.
func (s *Source) count(client *deltafile.Meter, costs []deltafile.Cost, size int) {
	s.meter.Add(costs, size)
	client.Add(costs, size)
}

func (e *encoder) noteCost(name, field string, size int) {
	e.costs = append(e.costs, deltafile.Cost{Name: name, Field: field, Bits: 8 * int64(size)})
}
