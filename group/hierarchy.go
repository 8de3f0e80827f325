package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// ChildOf makes its entity a child of Parent. It is an ordinary component, in a
// built-in member, and is saved and sent.
type ChildOf struct{ Parent entity.ID }

const hierarchyWorld = "orrery.hierarchy"

var hierarchy = member.NewRegistry(defineChildOf())

// defineChildOf makes it a relation that keeps its links to the dead.
func defineChildOf() member.Definition {
	def := member.Define[ChildOf]("orrery.child_of")
	d := store.Open(def)
	d.Link = store.LinkOf(d.Type)
	return def
}

// Children returns the entities whose [ChildOf] names parent, in handle order,
// or nil if parent is not alive.
func (g *Group) Children(parent entity.ID) []entity.ID {
	if !g.Alive(parent) {
		return nil
	}
	return g.children.Find(parent)
}

// Descendants returns root's children, then theirs, breadth first. Each appears
// once, and root never does, even in a cycle.
func (g *Group) Descendants(root entity.ID) []entity.ID {
	if tree := g.tree(root); len(tree) > 1 {
		return tree[1:]
	}
	return nil
}

// DespawnRecursive despawns root and then its [Group.Descendants], and returns
// them in that order. In a watcher it returns the tree as it is, though the changes
// that are queued before it still decide who is in the tree.
func (g *Group) DespawnRecursive(root entity.ID) []entity.ID {
	tree := g.tree(root)
	if !g.core.Timeline.Watching() {
		return g.core.despawnAll(tree)
	}
	for _, e := range tree {
		g.core.checkMortal(e)
	}
	earlier := slices.Clone(tree)
	g.core.Defer(func() { g.despawnTreeInTurn(root, earlier) })
	return tree
}

// despawnTreeInTurn is a watcher's DespawnRecursive. Parts of the tree that it saw may
// have died in the operation that it watched, and their children go all the same.
func (g *Group) despawnTreeInTurn(root entity.ID, earlier []entity.ID) {
	tree := g.tree(root)
	for _, e := range earlier {
		if !g.Alive(e) && !g.core.edited[e] {
			tree = g.appendTree(tree, e)
		}
	}
	g.core.noteEdited(tree...)
	g.core.despawnAll(tree)
}

func (g *Group) tree(root entity.ID) []entity.ID {
	if !g.Alive(root) {
		return nil
	}
	return g.appendTree(nil, root)
}

func (g *Group) appendTree(tree []entity.ID, root entity.ID) []entity.ID {
	tree = append(tree, root)
	for i := len(tree) - 1; i < len(tree); i++ {
		known := len(tree)
		tree = g.children.AppendFind(tree, tree[i])
		// An entity has one parent, so a cycle can only lead back to the root.
		if at := slices.Index(tree[known:], root); at >= 0 {
			tree = slices.Delete(tree, known+at, known+at+1)
		}
	}
	return tree
}
