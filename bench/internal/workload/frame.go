package workload

import "math/bits"

const (
	frameTables  = 200
	frameQueries = 50
)

// Frame is entities spread over 200 tables, and 50 queries that each match about a
// sixteenth of those. A set of components is a number: its bit k stands for Ck.
type Frame struct {
	Sets    []int // by entity; each also has a Position and a Velocity
	Queries []FrameQuery

	order   []int // in which entities change
	next    int
	matches [frameTables]int // how many queries match each set
	rows    int              // that the queries match at present
	visits  int              // in all frames so far
}

// FrameQuery is the components that a query asks for, and those that it refuses.
type FrameQuery struct{ With, Without int }

// NewFrame returns a frame of n entities.
func NewFrame(n int) *Frame {
	f, random := &Frame{Sets: make([]int, n)}, Seeded()
	f.order = random.Perm(n)
	for range frameQueries {
		k := random.Perm(bits.Len(frameTables))
		q := FrameQuery{With: 1<<k[0] | 1<<k[1] | 1<<k[2], Without: 1 << k[3]}
		f.Queries = append(f.Queries, q)
		for set := range f.matches {
			if set&q.With == q.With && set&q.Without == 0 {
				f.matches[set]++
			}
		}
	}
	for i := range f.Sets {
		f.Sets[i] = i % frameTables
		f.rows += f.matches[f.Sets[i]]
	}
	return f
}

// Churn starts a frame: a hundredth of the entities gain or lose their C0.
func (f *Frame) Churn(gain, lose func(entity int)) {
	for range (len(f.Sets) + 99) / 100 {
		i := f.order[f.next]
		f.next++
		if f.next == len(f.order) {
			f.next = 0
		}
		f.rows += f.matches[f.Sets[i]^1] - f.matches[f.Sets[i]]
		f.Sets[i] ^= 1
		if f.Sets[i]&1 != 0 {
			gain(i)
		} else {
			lose(i)
		}
	}
	f.visits += f.rows
}

// Check returns an error unless the queries moved the entities by Unit once for each match.
func (f *Frame) Check(position func(entity int) Position) error {
	var sum Position
	for i := range f.Sets {
		sum.X += position(i).X
		sum.Y += position(i).Y
	}
	return Expect("sum of positions", sum, Travelled(f.visits))
}

// Pick returns the items that the bits of set select.
func Pick[T any](items []T, set int) (picked []T) {
	for k, item := range items {
		if set>>k&1 != 0 {
			picked = append(picked, item)
		}
	}
	return picked
}
