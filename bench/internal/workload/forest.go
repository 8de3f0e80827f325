package workload

import "math/rand/v2"

// Transform is a matrix of two rows and three columns: 48 bytes.
type Transform struct{ A, B, C, D, X, Y float64 }

// Local is a node's transform from its parent.
type Local Transform

// Global is a node's transform from the world.
type Global Transform

// Compose sets a child's transform from its parent's.
func Compose(child, parent *Global, local *Local) {
	inlined(func() {
		child.A = parent.A*local.A + parent.C*local.B
		child.B = parent.B*local.A + parent.D*local.B
		child.C = parent.A*local.C + parent.C*local.D
		child.D = parent.B*local.C + parent.D*local.D
		child.X = parent.A*local.X + parent.C*local.Y + parent.X
		child.Y = parent.B*local.X + parent.D*local.Y + parent.Y
	})
}

// inlined calls f. It lets the compiler inline a function that is over its usual budget.
func inlined(f func()) { f() }

// Forest is trees of four levels, each about three times as wide as the one above. Nodes are
// numbered level by level, and each has a parent picked at random from the level above.
type Forest struct {
	Parents []int // by node; -1 for a root
	Roots   int
	Locals  []Local // by node; they hold whole numbers, so that products are exact
	levels  [5]int  // where each starts, and the last ends
	random  *rand.Rand
}

// NewForest returns a forest of n nodes.
func NewForest(n int) *Forest {
	f := &Forest{Parents: make([]int, n), Locals: make([]Local, n), random: Seeded()}
	for level, fortieths := range []int{1, 4, 13, 40} {
		f.levels[level+1] = min(n, max(n*fortieths/40, level+1))
	}
	f.Roots = f.levels[1]
	for node := range n {
		f.Parents[node], f.Locals[node] = f.pickParent(node), Local{0, 1, -1, 0, float64(node % 100), 1}
	}
	return f
}

func (f *Forest) pickParent(node int) int {
	for level := 3; level > 0; level-- {
		if node >= f.levels[level] {
			return f.levels[level-1] + f.random.IntN(f.levels[level]-f.levels[level-1])
		}
	}
	return -1
}

// Reparent gives a hundredth of the nodes another parent at the level of their own, and tells of each.
func (f *Forest) Reparent(tell func(node int)) {
	for range len(f.Parents) / 100 {
		node := f.Roots + f.random.IntN(len(f.Parents)-f.Roots)
		f.Parents[node] = f.pickParent(node)
		tell(node)
	}
}

// Nudge changes the Local of one node in ten thousand, but of no root, and tells of each.
func (f *Forest) Nudge(tell func(node int)) {
	for range (len(f.Parents) - f.Roots + 9_999) / 10_000 {
		node := f.Roots + f.random.IntN(len(f.Parents)-f.Roots)
		f.Locals[node].Y++
		tell(node)
	}
}

// Global returns the transform that a node should end up with.
func (f *Forest) Global(node int) Global {
	local := f.Locals[node]
	if node < f.Roots {
		return Global(local)
	}
	var global Global
	parent := f.Global(f.Parents[node])
	Compose(&global, &parent, &local)
	return global
}
