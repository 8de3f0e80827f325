package modeltest

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/member"
)

// model is the rules of a group in plain maps. It chooses no handles and no row order.
type model struct {
	cells   map[*kind]map[entity.ID]*cell
	tags    map[string]map[entity.ID]bool
	living  map[entity.ID]bool
	issued  map[entity.ID]bool
	handles []entity.ID // every one ever issued, and the zero value

	placed, declared map[*kind]bool
	tick             uint64
	clock            int // orders writes and runs

	logs    map[string][]member.Entry // expected since the last check, by world; "" is the group
	watched bool
	calls   []call // expected of the watchers since the last check
}

type cell struct {
	value          uint64
	written, added int
	unreported     bool // written through a pointer since OnSet last heard
}

// call is one call of a watcher.
type call struct {
	what, name string
	entity     entity.ID
	value      uint64
}

var tagNames = []string{"red", "blue", "aside"}

func newModel() *model {
	m := &model{
		cells: map[*kind]map[entity.ID]*cell{}, tags: map[string]map[entity.ID]bool{},
		living: map[entity.ID]bool{}, issued: map[entity.ID]bool{{}: true}, handles: []entity.ID{{}},
		placed: map[*kind]bool{}, declared: map[*kind]bool{}, logs: map[string][]member.Entry{},
	}
	for _, k := range kinds {
		m.cells[k] = map[entity.ID]*cell{}
		m.declared[k] = k.world != "game" && k.world != "late"
		m.placed[k] = m.declared[k]
	}
	for _, name := range tagNames {
		m.tags[name] = map[entity.ID]bool{}
	}
	return m
}

func (m *model) now() int {
	m.clock++
	return m.clock
}

func (m *model) nameOf(k *kind) string {
	if m.declared[k] {
		return k.name
	}
	return k.lazyName
}

func (m *model) log(world string, change member.Change, e entity.ID, name string) {
	if entries, started := m.logs[world]; started {
		m.logs[world] = append(entries, member.Entry{Tick: m.tick, Change: change, Entity: e, Name: name})
	}
}

func (m *model) tell(what, name string, e entity.ID, v uint64) {
	if m.watched {
		m.calls = append(m.calls, call{what, name, e, v})
	}
}

func (m *model) has(e entity.ID, k *kind) bool { return m.cells[k][e] != nil }

func (m *model) hasRow(e entity.ID, world string) bool {
	return slices.ContainsFunc(kinds, func(k *kind) bool { return k.world == world && m.has(e, k) })
}

// namesOf returns the sorted names of e's components in one world, or with "" in all.
func (m *model) namesOf(e entity.ID, world string) (names []string) {
	for _, k := range kinds {
		if (world == "" || k.world == world) && m.has(e, k) {
			names = append(names, m.nameOf(k))
		}
	}
	slices.Sort(names)
	return names
}

func (m *model) spawn(e entity.ID, v uint64, with []*kind) {
	m.living[e] = true
	m.log("", member.Spawned, e, "")
	m.tell("spawn", "", e, 0)
	for _, k := range with {
		m.set(e, k, v)
	}
}

func (m *model) despawn(e entity.ID) bool {
	if !m.living[e] {
		return false
	}
	for _, k := range kinds {
		m.remove(e, k)
	}
	for _, name := range tagNames {
		m.flip(e, name, false)
	}
	m.log("", member.Despawned, e, "")
	m.tell("despawn", "", e, 0)
	delete(m.living, e)
	return true
}

func (m *model) set(e entity.ID, k *kind, v uint64) bool {
	if !m.living[e] {
		return false
	}
	v, now := k.fit(v), m.now()
	if c := m.cells[k][e]; c != nil {
		c.value, c.written, c.unreported = v, now, false
		m.tell("set", k.name, e, v)
		return true
	}
	if !m.hasRow(e, k.world) {
		m.log(k.world, member.Arrived, e, "")
	}
	m.cells[k][e], m.placed[k] = &cell{value: v, written: now, added: now}, true
	m.log(k.world, member.Added, e, m.nameOf(k))
	m.tell("add", k.name, e, v)
	return true
}

// write is a write through a pointer.
func (m *model) write(e entity.ID, k *kind, v uint64, when int) bool {
	c := m.cells[k][e]
	if c != nil {
		c.value, c.written, c.unreported = k.fit(v), when, m.watched
	}
	return c != nil
}

func (m *model) remove(e entity.ID, k *kind) bool {
	c := m.cells[k][e]
	if c == nil {
		return false
	}
	delete(m.cells[k], e)
	m.log(k.world, member.Removed, e, m.nameOf(k))
	m.tell("remove", k.name, e, c.value)
	if !m.hasRow(e, k.world) {
		m.log(k.world, member.Left, e, "")
	}
	return true
}

func (m *model) flip(e entity.ID, tag string, on bool) bool {
	if !m.living[e] || m.tags[tag][e] == on {
		return false
	}
	change := member.Untagged
	if delete(m.tags[tag], e); on {
		m.tags[tag][e], change = true, member.Tagged
	}
	m.log("", change, e, tag)
	m.tell(change.String(), tag, e, 0)
	return true
}

func (m *model) reportWrites() {
	for k, cells := range m.cells {
		for e, c := range cells {
			if c.unreported {
				c.unreported = false
				m.tell("set", k.name, e, c.value)
			}
		}
	}
}

func (m *model) children(parent entity.ID) (found []entity.ID) {
	for e, c := range m.cells[parents.kind] {
		if m.living[parent] && c.value == handle.Bits(parent) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, entity.Compare)
	return found
}

// tree returns root and its descendants, breadth first.
func (m *model) tree(root entity.ID) []entity.ID {
	if !m.living[root] {
		return nil
	}
	below := map[uint64][]entity.ID{}
	for _, e := range sorted(m.cells[parents.kind]) {
		if parent := m.cells[parents.kind][e].value; e != root {
			below[parent] = append(below[parent], e)
		}
	}
	tree := []entity.ID{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, below[handle.Bits(tree[i])]...)
	}
	return tree
}

func sorted[V any](set map[entity.ID]V) []entity.ID {
	return slices.SortedFunc(maps.Keys(set), entity.Compare)
}
