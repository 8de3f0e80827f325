package links

import (
	"slices"
	"strings"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Relation is one relation in one group. Its Index lists sources in handle order.
type Relation struct {
	*Index
	// acyclic is Link.Acyclic, or for group.ChildOf that the group saves ordered trees.
	acyclic bool
	search  search
	draft   draft
	mender  mender
	sweeps  [2]sweep // of shared sources, and of local ones
}

// registry is what a group has declared.
type registry struct {
	relations []*Relation // the first is group.ChildOf
	swept     []*Relation // those whose links go with their target, by name
	tree      *Tree
}

func registryOf(g *store.Group) *registry {
	all, _ := store.Attached[registry](g)
	return all
}

// Declare starts to keep the rules of a component that has just been declared, if it has any.
func Declare(g *store.Group, c *store.Component) {
	switch {
	case c.Link != nil:
		registryOf(g).add(g, c)
	case c.Name == RankName:
		all := registryOf(g)
		listMoves(g)
		all.tree = newTree(all.relations[0], c)
	}
}

func (all *registry) add(g *store.Group, c *store.Component) {
	r := &Relation{Index: newIndex(g, c, nil)}
	r.search.index = r.Index
	r.draft.reset(r.Index)
	if len(all.relations) > 0 {
		listMoves(g)
	}
	all.relations = append(all.relations, r)
	store.AddCache(g, r, (*Relation).dropScratch)
	if c.Link.Acyclic {
		r.forbidCycles()
	}
	if c.Link.Symmetric {
		r.watchWrites(store.Added, store.Assigned, store.Removed)
	}
	if c.Link.Fate != store.Keep {
		if all.swept == nil {
			g.Enlist(g.WatchersOf(nil, nil), all)
		}
		r.startSweeps()
		all.swept = append(all.swept, r)
		slices.SortFunc(all.swept, func(a, b *Relation) int { return strings.Compare(a.component.Name, b.component.Name) })
	}
}

func (r *Relation) forbidCycles() {
	r.acyclic = true
	r.watchWrites(store.Added, store.Assigned)
}

func (r *Relation) dropScratch() {
	r.search = search{index: r.search.index}
	r.draft.reset(r.Index)
	for i := range r.sweeps {
		r.sweeps[i].sources = nil
	}
}

// Of returns the relation whose component is c, which has a Link. The first call for
// group.ChildOf needs the group to itself, as a group that makes none lists no moves.
func Of(g *store.Group, c *store.Component) *Relation {
	listMoves(g)
	return find(g, c)
}

func listMoves(g *store.Group) {
	if !g.Moves.On {
		g.Moves.On = true
	}
}

func find(g *store.Group, c *store.Component) *Relation {
	relations := registryOf(g).relations
	return relations[slices.IndexFunc(relations, func(r *Relation) bool { return r.component == c })]
}

// Refuses reports whether a value of c, which has a Link, would put source on a forbidden cycle.
func Refuses(g *store.Group, c *store.Component, source entity.ID, value unsafe.Pointer) bool {
	return find(g, c).refuses(source, value)
}

// Shows reports whether links to target count. Those to the dead do only if they are kept.
func (r *Relation) Shows(target entity.ID) bool {
	return r.group.Entities.Alive(target) || r.link.Fate == store.Keep && !target.IsZero()
}

// Find returns the address of source's link to target, or nil. It does not use the index.
func (r *Relation) Find(source, target entity.ID) unsafe.Pointer {
	value := r.component.Pointer(source)
	if i := r.link.Find(value, target); i >= 0 && r.Shows(target) {
		return r.link.At(value, i)
	}
	return nil
}

// Has reports whether source has a link to target. It does not use the index.
func (r *Relation) Has(source, target entity.ID) bool { return r.Find(source, target) != nil }
