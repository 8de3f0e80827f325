package relation

import (
	"iter"
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// Rank is the component by which a [Tree] orders siblings. Only the order of the values means anything.
type Rank int64

// DefineTree declares [Rank], which gives a group its [Tree]. The group then refuses a cycle
// of [group.ChildOf], also in a file or a delta. Pass member.Transient() if only local entities
// need an order: saves and the network then stay as they were.
func DefineTree(opts ...member.Option) member.Definition {
	return member.Define[Rank](links.RankName, opts...)
}

// Tree is the hierarchy of [group.ChildOf], with the children of each parent in the order that
// they were given. Children that have no [Rank] come last, in handle order.
//
// Append, Insert, Move, Detach and Despawn are structural changes: they need the group to
// themselves, and in a watcher they are queued. The other methods only read, and allocate nothing.
type Tree struct {
	group *group.Group
	links *links.Tree
}

// TreeOf returns the tree of g. It stays valid for the life of the group.
func TreeOf(g *group.Group) Tree {
	record := store.Open(g)
	t := Tree{g, links.TreeOf(record)}
	if t.links == nil {
		mistake("the group has no ordered tree; add relation.DefineTree() to a registry or to Register")
	}
	t.access(record.Declare)
	return t
}

func (t Tree) access(report func(store.Access)) {
	record := store.Open(t.group)
	report(store.Access{Component: record.ComponentFor(reflect.TypeFor[group.ChildOf]())})
	report(store.Access{Component: record.ComponentFor(reflect.TypeFor[Rank]())})
}

// reads reports whether e is alive, and tells a checked build that the tree is read.
func (t Tree) reads(e entity.ID) bool {
	if store.Checked {
		t.access(store.Open(t.group).Use)
	}
	return t.group.Alive(e)
}

// Append makes child the last child of parent, wherever it was before. It returns false and
// changes nothing if either is not alive, if parent is child or below it, or if a shared child
// would get a local parent.
func (t Tree) Append(parent, child entity.ID) bool { return t.links.Insert(parent, 0, true, child) }

// Insert is [Tree.Append] that puts child at a place, counted from 0. It also returns false if
// the place is negative, or more than the number of parent's other children.
func (t Tree) Insert(parent entity.ID, place int, child entity.ID) bool {
	return t.links.Insert(parent, place, false, child)
}

// Move is [Tree.Insert] under the parent that child has at the call.
func (t Tree) Move(child entity.ID, place int) bool {
	parent, _ := t.Parent(child)
	return t.Insert(parent, place, child)
}

// Detach makes child a root, and reports whether it had a parent.
func (t Tree) Detach(child entity.ID) bool { return t.links.Detach(child) }

// Parent returns child's parent, if it has one that is alive.
func (t Tree) Parent(child entity.ID) (entity.ID, bool) {
	t.reads(child)
	return t.links.Parent(child)
}

// Len returns how many children parent has.
func (t Tree) Len(parent entity.ID) int {
	if !t.reads(parent) {
		return 0
	}
	return t.links.Count(parent)
}

// Child returns parent's child at a place.
func (t Tree) Child(parent entity.ID, place int) (entity.ID, bool) {
	if !t.reads(parent) {
		return entity.ID{}, false
	}
	return t.links.At(parent, place)
}

// Place returns child's place among its siblings, if it has a parent.
func (t Tree) Place(child entity.ID) (int, bool) {
	parent, ok := t.Parent(child)
	if !ok {
		return 0, false
	}
	return t.links.Place(parent, child), true
}

// Children yields parent's children in order. The loop may change the group: a child that has
// died or left before its turn is not visited, nor is one that is appended. If the loop inserts or
// moves children of this parent elsewhere, it may visit some twice or not at all.
func (t Tree) Children(parent entity.ID) iter.Seq[entity.ID] {
	return func(yield func(entity.ID) bool) {
		if t.reads(parent) {
			t.links.Walk(parent, yield)
		}
	}
}

// Descendants yields all that is below root in the order of a document: each child, and then
// what is below it. With each comes its depth, which is 1 for root's children. The loop may change
// the group, as that of [Tree.Children] may. A tree of more than 32 levels costs an allocation.
func (t Tree) Descendants(root entity.ID) iter.Seq2[entity.ID, int] {
	return func(yield func(entity.ID, int) bool) {
		if t.reads(root) {
			t.links.Descend(root, yield)
		}
	}
}

// Despawn despawns root and all below it as one operation: siblings in order, and each parent after
// its children. So a watcher of a death can still read the parent. It returns false if root is not alive.
func (t Tree) Despawn(root entity.ID) bool {
	alive, record := t.group.Alive(root), store.Open(t.group)
	switch {
	case record.Timeline.Watching():
		// The operation that is being watched may itself end root. Its children go all the same.
		record.Defer(func() {
			if alive || t.group.Alive(root) {
				t.despawn(root)
			}
		})
	case alive:
		t.despawn(root)
	}
	return alive
}

// QueueDespawn queues a [Tree.Despawn], of the tree as it is when the commands are applied.
func (t Tree) QueueDespawn(c *group.Commands, root entity.ID) { c.Do(func() { t.Despawn(root) }) }

func (t Tree) despawn(root entity.ID) {
	var order []entity.ID
	path := []entity.ID{root}
	leaveUpTo := func(depth int) {
		for ; len(path) > depth; path = path[:len(path)-1] {
			order = append(order, path[len(path)-1])
		}
	}
	t.links.Descend(root, func(e entity.ID, depth int) bool {
		leaveUpTo(depth)
		path = append(path, e)
		return true
	})
	leaveUpTo(0)
	store.Open(t.group).Edit(store.Edit{Entities: order})
}
