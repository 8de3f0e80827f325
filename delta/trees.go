package delta

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

var childOfType = reflect.TypeFor[group.ChildOf]()

// ShowTrees has children follow their parents from then on: an entity that is
// shown, owned or hidden takes its descendants by [group.ChildOf] along, in the same
// delta, also those that it gets later. A descendant that is itself shown or
// owned, or hidden after ShowAll, follows that and takes its own descendants along.
func (v *View) ShowTrees() {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.wantsTrees = true
}

// showTreesUpTo implements netseam.View.ShowTrees.
func (v *View) showTreesUpTo(roots *netseam.Roots) {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.wantsTrees = true
	if !slices.Contains(v.roots, roots) {
		v.roots = append(v.roots, roots)
	}
}

func (v *View) isRoot(e entity.ID) bool {
	return slices.ContainsFunc(v.roots, func(roots *netseam.Roots) bool { return roots.Has(e) })
}

func (v *View) rootChanges() (n uint64) {
	for _, roots := range v.roots {
		n += roots.Changes + 1
	}
	return n
}

// inherited returns the level that the living entity e takes from its ancestors.
func (v *View) inherited(e entity.ID) level {
	g := v.source.group
	mark := e // moves at each power of two, so a cycle comes back to it
	pastRoot := false
	for steps := 1; ; steps++ {
		pastRoot = pastRoot || v.isRoot(e)
		e = parentOf(g, e)
		if e == mark || e.IsLocal() || !g.Entities.Alive(e) {
			return v.wantedBase
		}
		if l := v.asked(e); l != v.wantedBase {
			if l == shown && pastRoot {
				return hidden
			}
			return l
		}
		if steps&(steps-1) == 0 {
			mark = e
		}
	}
}

func parentOf(g *store.Group, e entity.ID) entity.ID {
	if c := g.ByType.Get(childOfType); c != nil {
		if link := (*group.ChildOf)(c.Pointer(e)); link != nil {
			return link.Parent
		}
	}
	return entity.ID{}
}

// growTrees makes the members those that the view was told of, with their descendants.
func (v *View) growTrees() {
	family := v.source.family.update(v.source)
	list := v.grown.list[:0]
	v.rootsAt = v.rootChanges()
	for _, m := range v.told.list {
		if m.level != v.base {
			list = append(list, request{entity: m.entity, level: m.level})
		}
	}
	for i := 0; i < len(list); i++ {
		for _, child := range family.children[list[i].entity] {
			e := handle.New(child, v.source.generation(child))
			told := v.told.levelOf(e, v.base)
			follows := told == v.base
			if list[i].level != hidden && told != owned && v.isRoot(e) {
				follows = list[i].level == owned && (follows || told == shown) // tidy keeps the later request
			}
			if follows {
				list = append(list, request{entity: e, level: list[i].level})
			}
		}
	}
	v.grown.replace(list)
	v.grown.tidy()
	v.merge(&v.trees, v.grown.list, true)
}

// family is the hierarchy as of one capture. It is kept only for views that show trees.
type family struct {
	lock     sync.Mutex
	seq      uint64
	children map[entity.ID][]uint32
	links    map[uint32]familyLink // by the child's index
}

type familyLink struct {
	parent   entity.ID
	position int // among its children
}

// update brings f up to the last capture. Until the next, it can be read without its lock.
func (f *family) update(s *Source) *family {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.seq < s.began || f.children == nil {
		f.seq, f.children, f.links = 0, map[entity.ID][]uint32{}, map[uint32]familyLink{}
	}
	t := s.childOf
	if t == nil || t.latest <= f.seq {
		return f
	}
	for page := range s.pages.changedSince(f.seq) {
		block := t.block(page)
		if block < 0 {
			continue
		}
		changed := t.presence.since(block, f.seq, ^uint64(0)) | t.fields[0].since(block, f.seq, ^uint64(0))
		for bit := range deltafile.Bits(changed) {
			child := page*64 + uint32(bit)
			f.unlink(child)
			if t.present[block]>>bit&1 != 0 {
				f.link(child, handle.FromBits(binary.LittleEndian.Uint64(t.fields[0].value(block*64+bit))))
			}
		}
	}
	f.seq = s.now.seq
	return f
}

func (f *family) link(child uint32, parent entity.ID) {
	f.links[child] = familyLink{parent, len(f.children[parent])}
	f.children[parent] = append(f.children[parent], child)
}

func (f *family) unlink(child uint32) {
	link, ok := f.links[child]
	if !ok {
		return
	}
	siblings := f.children[link.parent]
	last := len(siblings) - 1
	siblings[link.position] = siblings[last]
	f.links[siblings[last]] = link
	delete(f.links, child)
	if last == 0 {
		delete(f.children, link.parent)
	} else {
		f.children[link.parent] = siblings[:last]
	}
}
