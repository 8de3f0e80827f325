package workload

// Transform is a matrix of two rows and three columns: 48 bytes.
type Transform struct{ A, B, C, D, X, Y float64 }

// A node's transform from its parent, and from the world.
type (
	Local  Transform
	Global Transform
)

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
	levels  [5]int // where each starts, and the last ends
}

// NewForest returns a forest of n nodes.
func NewForest(n int) *Forest {
	f, random := &Forest{Parents: make([]int, n)}, Seeded()
	for level, fortieths := range []int{1, 4, 13, 40} {
		f.levels[level+1] = min(n, max(n*fortieths/40, level+1))
		for node := f.levels[level]; node < f.levels[level+1]; node++ {
			f.Parents[node] = -1
			if level > 0 {
				f.Parents[node] = f.levels[level-1] + random.IntN(f.levels[level]-f.levels[level-1])
			}
		}
	}
	f.Roots = f.levels[1]
	return f
}

// Local returns a node's transform from its parent. It holds whole numbers, so that products are exact.
func (f *Forest) Local(node int) Local { return Local{0, 1, -1, 0, float64(node % 100), 1} }

// Global returns the transform that a node should end up with.
func (f *Forest) Global(node int) Global {
	local := f.Local(node)
	if node < f.Roots {
		return Global(local)
	}
	var global Global
	parent := f.Global(f.Parents[node])
	Compose(&global, &parent, &local)
	return global
}
