package join

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// deepLevel stands for every depth from itself on. Below it a depth is found by
// climbing, and a plan keeps a mask of rows for it. The deeper matches are sorted
// on each run, and so are those in or below a cycle.
const deepLevel = 64

// tree is the hierarchy as one query sees it.
type tree struct {
	link     *store.Component // a relation to one target, the parent
	children *links.Relation
	ordered  bool        // by ParentsFirst
	branches []*branches // of the SelfOrAncestorChanged filters

	position store.Stamp // the plan has taken in the links that were written up to here
	relinks  uint64      // how often it has had to

	// What long climbs have found. It is forgotten before each use of the query.
	depths  map[entity.ID]int
	nearest map[holding]entity.ID

	path, queue []entity.ID
	queued      handle.Set
}

type holding struct {
	component *store.Component
	entity    entity.ID
}

func (q *query) needTree() *tree {
	if q.tree == nil {
		q.tree = &tree{depths: map[entity.ID]int{}, nearest: map[holding]entity.ID{}}
	}
	return q.tree
}

// completeTree is called once the filters have had their say.
func (q *query) completeTree() {
	t := q.tree
	if t.link == nil {
		t.link = q.uses(reflect.TypeFor[group.ChildOf]())
	}
	t.children = q.relationOf(t.link)
	if t.link.Link.Many {
		mistake("%v has many targets, so it names no parent; give Along a relation to one", t.link.Type)
	}
	for _, b := range t.branches {
		b.follow(q, t.link)
	}
}

func (t *tree) forgetClimbs() {
	clear(t.depths)
	clear(t.nearest)
}

// parentOf returns the handle that e's link holds, which may be dead, or zero.
func (t *tree) parentOf(e entity.ID) entity.ID {
	if column, row := t.link.Find(e); column != nil {
		return *(*entity.ID)(unsafe.Add(column.At(row), t.link.Link.Offset))
	}
	return entity.ID{}
}

// levelOf returns e's depth, or deepLevel if that is less. A dead parent counts as a root.
func (t *tree) levelOf(e entity.ID) (level int) {
	for e = t.parentOf(e); !e.IsZero() && level < deepLevel; e = t.parentOf(e) {
		level++
	}
	return level
}

// depthOf returns e's depth, which is deepLevel for each entity of a cycle.
func (t *tree) depthOf(e entity.ID) int {
	if level := t.levelOf(e); level < deepLevel {
		return level
	}
	const onPath = -1
	path := t.path[:0]
	depth, known := t.depths[e]
	for !known && !t.parentOf(e).IsZero() {
		t.depths[e], path = onPath, append(path, e)
		e = t.parentOf(e)
		depth, known = t.depths[e]
	}
	t.path = path
	if depth == onPath {
		cycle := slices.Index(path, e)
		for _, member := range path[cycle:] {
			t.depths[member] = deepLevel
		}
		path, depth = path[:cycle], deepLevel
	}
	for _, below := range slices.Backward(path) {
		depth++
		t.depths[below] = depth
	}
	return depth
}

// ancestorWith returns e's nearest ancestor that has c, or zero.
func (t *tree) ancestorWith(c *store.Component, e entity.ID) entity.ID {
	path := t.path[:0]
	e = t.parentOf(e)
	for steps := 0; !e.IsZero() && c.Pointer(e) == nil; steps++ {
		if steps >= deepLevel {
			if found, known := t.nearest[holding{c, e}]; known {
				e = found // zero if this climb has come round a cycle
				break
			}
			t.nearest[holding{c, e}], path = entity.ID{}, append(path, e)
		}
		e = t.parentOf(e)
	}
	for _, below := range path {
		t.nearest[holding{c, below}] = e
	}
	t.path = path
	return e
}

// upFrom yields e and its ancestors. In a cycle it ends after going round at least once.
func (t *tree) upFrom(e entity.ID, yield func(entity.ID) bool) {
	var mark entity.ID // moved up ever more rarely, so that a cycle comes back to it
	for steps := 1; !e.IsZero() && e != mark && yield(e); steps++ {
		if steps&(steps-1) == 0 {
			mark = e
		}
		e = t.parentOf(e)
	}
}

func (t *tree) clearQueue() {
	t.queue = t.queue[:0]
	t.queued.Shared.Clear()
	t.queued.Local.Clear()
}

// enqueue notes e for descend, once if it is alive. A dead one may still have children.
func (t *tree) enqueue(e entity.ID) {
	if !t.link.World.Group.Entities.Alive(e) || t.queued.Add(e.Index()) {
		t.queue = append(t.queue, e)
	}
}

// descend visits the children of what is queued, and queues those for which visit returns true.
func (t *tree) descend(visit func(child entity.ID) bool) {
	if len(t.queue) > 0 {
		t.children.Sync()
	}
	for i := 0; i < len(t.queue); i++ {
		for child := range t.children.Synced(t.queue[i]) {
			if visit(child) && t.queued.Add(child.Index()) {
				t.queue = append(t.queue, child)
			}
		}
	}
}

// branches is the entities at or below one that has written or lost some components.
type branches struct {
	tree *tree
	tops union
}

func (b *branches) follow(q *query, c *store.Component) {
	b.tops = append(b.tops, q.changesOf(c, false), q.lossesOf(c))
}

func (b *branches) appendTo(ids []entity.ID, since store.Stamp) []entity.ID {
	t := b.tree
	t.clearQueue()
	t.path = b.tops.appendTo(t.path[:0], since)
	for _, e := range t.path {
		t.enqueue(e)
	}
	t.descend(func(entity.ID) bool { return true })
	return append(ids, t.queue...)
}

func (b *branches) has(e entity.ID, since store.Stamp) (found bool) {
	b.tree.upFrom(e, func(e entity.ID) bool {
		found = b.tops.has(e, since)
		return !found
	})
	return found
}
