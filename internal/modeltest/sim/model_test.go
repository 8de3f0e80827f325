package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
)

// model is the shared state of a group. It chooses no handles and no row order.
type model struct {
	tick   uint64
	living map[entity.ID]bool
	cells  map[cell]value
}

// A cell is a component or tag of an entity, or with the zero handle a resource.
type cell struct {
	entity entity.ID
	kind   *kind
}

// value stands for a value of any kind.
type value struct {
	A, B int
	Ref  entity.ID
}

func newModel() *model { return &model{living: map[entity.ID]bool{}, cells: map[cell]value{}} }

func (m *model) clone() *model { return &model{m.tick, maps.Clone(m.living), maps.Clone(m.cells)} }

func (m *model) has(e entity.ID, k *kind) bool {
	_, ok := m.cells[cell{e, k}]
	return ok
}

func (m *model) get(e entity.ID, k *kind) value { return m.cells[cell{e, k}] }

func (m *model) entities() []entity.ID { return sorted(m.living) }

func (m *model) having(kinds ...*kind) []entity.ID {
	var found []entity.ID
	for e := range m.living {
		if !slices.ContainsFunc(kinds, func(k *kind) bool { return !m.has(e, k) }) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, entity.Compare)
	return found
}

func (m *model) children(parent entity.ID) []entity.ID {
	return slices.DeleteFunc(m.having(parents), func(e entity.ID) bool { return m.get(e, parents).Ref != parent })
}

// tree returns a living root and its descendants, breadth first.
func (m *model) tree(root entity.ID) []entity.ID {
	if !m.living[root] {
		return nil
	}
	tree := []entity.ID{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, m.children(tree[i])...)
	}
	return tree
}

// differ names the first thing that m has and want has not, or the reverse. It leaves out notes.
func (m *model) differ(want *model) error {
	if !maps.Equal(m.living, want.living) {
		return fmt.Errorf("the living are %v, want %v", m.entities(), want.entities())
	}
	if maps.Equal(m.cells, want.cells) {
		return nil
	}
	var wrong []cell
	for _, side := range []*model{m, want} {
		for c := range side.cells {
			if !c.kind.isNote() && !m.agrees(want, c) {
				wrong = append(wrong, c)
			}
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	c := slices.MinFunc(wrong, func(a, b cell) int {
		return cmp.Or(entity.Compare(a.entity, b.entity), cmp.Compare(a.kind.name, b.kind.name))
	})
	return fmt.Errorf("the %s of %v is %s, want %s", c.kind.name, c.entity, m.show(c), want.show(c))
}

func (m *model) agrees(other *model, c cell) bool {
	a, here := m.cells[c]
	b, there := other.cells[c]
	return a == b && here == there
}

func (m *model) show(c cell) string {
	if v, ok := m.cells[c]; ok {
		return fmt.Sprint(v)
	}
	return "absent"
}

func sorted[V any](set map[entity.ID]V) []entity.ID {
	return slices.SortedFunc(maps.Keys(set), entity.Compare)
}

// The methods below change the model as the same call changes a group, watchers included.

func (s *sim) spawn(e entity.ID, values map[*kind]value) {
	if e.IsZero() || s.model.living[e] {
		s.failf("the handle %v was issued for a new entity", e)
	}
	s.model.living[e] = true
	for _, born := range s.born {
		born(e)
	}
	s.set(e, values)
}

// set writes all the values before any watcher hears of one.
func (s *sim) set(e entity.ID, values map[*kind]value) {
	if !s.model.living[e] {
		return
	}
	var gains []*kind
	for _, k := range s.kinds {
		v, given := values[k]
		if !given {
			continue
		}
		if !s.model.has(e, k) {
			gains = append(gains, k)
		}
		s.model.cells[cell{e, k}] = v
	}
	for _, k := range gains {
		s.gain(e, k)
	}
}

func (s *sim) gain(e entity.ID, k *kind) {
	for _, gained := range s.gained {
		gained(e, k)
	}
}

func (s *sim) remove(e entity.ID, k *kind) {
	if !s.model.living[e] || !s.model.has(e, k) {
		return
	}
	for _, losing := range s.losing {
		losing(e, k)
	}
	delete(s.model.cells, cell{e, k})
}

func (s *sim) despawn(e entity.ID) {
	if !s.model.living[e] {
		return
	}
	for _, dying := range s.dying {
		dying(e)
	}
	for _, k := range s.kinds {
		s.remove(e, k)
	}
	delete(s.model.living, e)
}
