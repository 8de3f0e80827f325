package deltafile

import (
	"cmp"
	"slices"
	"sync"

	"github.com/orrery/orrery/internal/wire"
)

// Cost is what one field takes in a delta. With no Field it is a value that is not
// split into fields.
type Cost struct {
	Name, Field string
	Bits        int64
}

// appendCosts appends those of the fields that took any bits.
func (c *Component) appendCosts(costs []Cost, fieldBits []int64) []Cost {
	for k, bits := range fieldBits {
		if bits > 0 {
			costs = append(costs, Cost{c.label, c.Fields[k].Path, bits})
		}
	}
	return costs
}

// Totals sums up the costs of many deltas, by name and field. What is no value has
// neither. The zero value is empty.
type Totals struct{ bits map[[2]string]int64 }

// Add counts a delta of so many bytes.
func (t *Totals) Add(costs []Cost, size int) {
	if t.bits == nil {
		t.bits = map[[2]string]int64{}
	}
	rest := 8 * int64(size)
	for _, c := range costs {
		t.bits[[2]string{c.Name, c.Field}] += c.Bits
		rest -= c.Bits
	}
	t.bits[[2]string{}] += rest
}

// Sorted returns the totals, the greatest first.
func (t *Totals) Sorted() []Cost {
	var list []Cost
	for key, bits := range t.bits {
		list = append(list, Cost{key[0], key[1], bits})
	}
	slices.SortFunc(list, func(a, b Cost) int {
		return cmp.Or(cmp.Compare(b.Bits, a.Bits), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Field, b.Field))
	})
	return list
}

// Meter is [Totals] for several goroutines. A nil Meter counts nothing.
type Meter struct {
	lock   sync.Mutex
	totals Totals
}

// Add counts a delta of so many bytes.
func (m *Meter) Add(costs []Cost, size int) {
	if m != nil {
		m.lock.Lock()
		defer m.lock.Unlock()
		m.totals.Add(costs, size)
	}
}

// Sorted returns the totals, the greatest first.
func (m *Meter) Sorted() []Cost {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.totals.Sorted()
}

// Costs returns those of the last delta that was read. The fields of a type that
// it does not describe count as one.
func (x *Expander) Costs() []Cost {
	if x.m.Packed {
		return x.costs
	}
	var costs []Cost
	for _, s := range x.m.Components {
		costs = s.appendCosts(costs)
	}
	for _, r := range x.m.Resources {
		costs = append(costs, Cost{Name: string(r.Name), Bits: 8 * int64(len(r.Value))})
	}
	return costs
}

func (s *Section) appendCosts(costs []Cost) []Cost {
	name := string(s.Name)
	if d, err := ParseDescription(s.Description); err == nil {
		if leaves, fixed := d.Shape.Leaves(); fixed {
			r := wire.NewReader(s.Values)
			r.ArrayOf(len(leaves))
			for _, leaf := range leaves {
				costs = append(costs, Cost{name, leaf.Path, 8 * int64(len(r.Item()))})
			}
			return costs
		}
	}
	return append(costs, Cost{Name: name, Bits: 8 * int64(len(s.Values))})
}

// Survey is what the records of a recording hold, without playing them.
type Survey struct {
	Totals
	LastTick uint64
	Format   int // of the last delta
}

// Survey reads the records that are left.
func (r *Recording) Survey() (Survey, error) {
	var (
		s      Survey
		m      Message
		deltas Expander
	)
	issued := len(r.Slots)
	err := r.Each(func(record Record) error {
		if err := deltas.Parse(&m, record.Delta, BoundsFor(r.limits, issued)); err != nil {
			return err
		}
		issued = max(issued, m.Whole.End())
		s.LastTick, s.Format = record.Tick, m.Format()
		s.Add(deltas.Costs(), len(record.Delta))
		return nil
	})
	return s, err
}
