package links

import (
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// RankName is the name of the component, an int64, by which siblings are ordered.
const RankName = "orrery.rank"

// Tree is group.ChildOf with an order. Its Index lists children by rank.
type Tree struct {
	*Index
	parents *Relation
	// The ranks that the next commit gives.
	ranked []entity.ID
	ranks  []int64
}

// newTree has the group refuse cycles of ChildOf only if ranks are saved. A tree that one
// process keeps to itself must not make it refuse its server's state.
func newTree(parents *Relation, rank *store.Component) *Tree {
	t := &Tree{Index: newIndex(parents.group, parents.component, rank), parents: parents}
	parents.search.index = t.Index
	if !rank.Transient {
		parents.forbidCycles()
	}
	return t
}

// TreeOf returns the tree of g, or nil if no rank is declared. Readers may call it.
func TreeOf(g *store.Group) *Tree { return registryOf(g).tree }

// Parent returns child's parent, if it has one that lives.
func (t *Tree) Parent(child entity.ID) (entity.ID, bool) {
	if value := t.component.Pointer(child); value != nil {
		if parent := t.link.Target(value, 0); t.group.Entities.Alive(parent) {
			return parent, true
		}
	}
	return entity.ID{}, false
}

// At returns the child at a place.
func (t *Tree) At(parent entity.ID, place int) (entity.ID, bool) {
	if place < 0 || place >= t.Count(parent) {
		return entity.ID{}, false
	}
	return t.rosters[parent].at(place).source, true
}

// Place returns where child is among the children of parent, or -1.
func (t *Tree) Place(parent, child entity.ID) int {
	if !t.parents.Has(child, parent) {
		return -1
	}
	t.Sync()
	return t.rosters[parent].position(t.entryOf(child))
}

// Insert makes child the one at a place among parent's children, or with last the last one.
// It reports whether that can be. In a watcher it is queued, and judged again in its turn.
func (t *Tree) Insert(parent entity.ID, place int, last bool, child entity.ID) bool {
	t.parents.useForWriting()
	if t.group.Timeline.Watching() {
		t.insertLater(parent, place, last, child)
	}
	t.Sync()
	others := siblings{t.rosters[parent], t.Place(parent, child)}
	at := place
	if last {
		at = others.len()
	}
	if at < 0 || at > others.len() || !t.parents.allows(child, parent) || t.parents.search.leads(parent, child) {
		return false
	}
	if t.group.Timeline.Watching() {
		return true
	}
	t.rankAround(others, at, child)
	if others.without < 0 {
		t.parents.draft.put(child, parent, unsafe.Pointer(&parent))
	}
	t.parents.draft.commit(store.ColumnChange{Component: t.rank, Set: t.ranked, Values: unsafe.Pointer(unsafe.SliceData(t.ranks))})
	return true
}

func (t *Tree) insertLater(parent entity.ID, place int, last bool, child entity.ID) {
	t.group.Defer(func() { t.Insert(parent, place, last, child) })
}

// Detach takes child's parent and rank away, and reports whether it had a parent. In a watcher it is queued.
func (t *Tree) Detach(child entity.ID) bool {
	t.parents.useForWriting()
	_, had := t.Parent(child)
	if t.group.Timeline.Watching() {
		t.group.Defer(func() { t.Detach(child) })
		return had
	}
	t.ranked = t.ranked[:0]
	if !t.drops(child, t.rank) {
		t.ranked = append(t.ranked, child)
	}
	t.parents.draft.cut(child, func(entity.ID) bool { return true })
	t.parents.draft.commit(store.ColumnChange{Component: t.rank, Removed: t.ranked})
	return had
}

// Descend yields root's descendants and their depths, each before its children. The loop
// may change the group; see [cursor]. It allocates only in a tree of more than 32 levels.
func (t *Tree) Descend(root entity.ID, yield func(entity.ID, int) bool) {
	t.Sync()
	var room [32]cursor
	path := append(room[:0], t.open(root))
	for len(path) > 0 {
		c := &path[len(path)-1]
		if !t.advance(c) {
			path = path[:len(path)-1]
			continue
		}
		e := c.given.source
		if e == root { // an entity has one parent, so a cycle can only lead back to the root
			continue
		}
		if !yield(e, len(path)) {
			return
		}
		t.syncAfterVisit()
		if t.rosters[e] != nil && t.group.Entities.Alive(e) {
			path = append(path, t.open(e))
		}
	}
}
