package group

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/member"
)

// ChildOf makes its entity a child of Parent. It is an ordinary component, in a
// built-in member, and is saved and sent.
type ChildOf struct{ Parent entity.ID }

const hierarchyWorld = "orrery.hierarchy"

var hierarchy = member.NewRegistry(member.Define[ChildOf]("orrery.child_of"))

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
// them in that order.
func (g *Group) DespawnRecursive(root entity.ID) []entity.ID {
	if !g.Alive(root) {
		return nil
	}
	return g.DespawnAll(g.tree(root))
}

func (g *Group) tree(root entity.ID) []entity.ID {
	if !g.Alive(root) {
		return nil
	}
	tree := []entity.ID{root}
	for i := 0; i < len(tree); i++ {
		known := len(tree)
		tree = g.children.AppendFind(tree, tree[i])
		// An entity has one parent, so a cycle can only lead back to the root.
		if at := slices.Index(tree[known:], root); at >= 0 {
			tree = slices.Delete(tree, known+at, known+at+1)
		}
	}
	return tree
}
