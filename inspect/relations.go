package inspect

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// mostRelated is how many sources of one relation an entity's reply names.
const mostRelated = 100

// relation is a component that links its entity, the source, to targets.
type relation struct {
	name    string
	acyclic bool
	targets func(source entity.ID) []entity.ID
	sources func(target entity.ID) []entity.ID
}

func namesOf(relations []relation) []string {
	names := []string{}
	for _, r := range relations {
		names = append(names, r.name)
	}
	return names
}

func (l *live) relationComponents(yield func(*store.Component) bool) {
	for _, c := range l.group.Components {
		if c.Link != nil && !yield(c) {
			return
		}
	}
}

// appendSources appends in handle order.
func (l *live) appendSources(sources []entity.ID, c *store.Component, target entity.ID) []entity.ID {
	if c.Name == childOfName { // opening it as a relation would cost the game for good
		return append(sources, l.public.Children(target)...)
	}
	return links.Of(l.group, c).AppendSources(sources, target)
}

func (l *live) relations() (relations []relation) {
	for c := range l.relationComponents {
		r := relation{name: c.Name, acyclic: c.Link.Acyclic || c.Name == childOfName}
		r.sources = func(target entity.ID) []entity.ID { return l.appendSources(nil, c, target) }
		if tree := links.TreeOf(l.group); tree != nil && c.Name == childOfName {
			r.sources = func(parent entity.ID) []entity.ID { return tree.AppendSources(nil, parent) } // in the tree's order
		}
		r.targets = func(source entity.ID) (targets []entity.ID) {
			value := c.Pointer(source)
			for i := range c.Link.Len(value) {
				if target := c.Link.Target(value, i); !target.IsZero() {
					targets = append(targets, target)
				}
			}
			return targets
		}
		relations = append(relations, r)
	}
	return relations
}

func (s *saved) relations() []relation { return s.related }

// findRelations takes each component that could be one for a relation, since a file does not say which are.
func (s *saved) findRelations() (relations []relation) {
	for _, c := range s.file.Components {
		if !looksLikeRelation(c.Shape) || s.worldOf[c.Name] == "" {
			continue
		}
		r := relation{name: c.Name, acyclic: c.Name == childOfName}
		r.targets = func(source entity.ID) []entity.ID {
			for _, v := range s.find(source).Components {
				if v.Name == c.Name {
					return slices.SortedFunc(maps.Keys(savedValue(v, inFull).Links), entity.Compare)
				}
			}
			return nil
		}
		index := sync.OnceValue(func() map[entity.ID][]entity.ID {
			sources := map[entity.ID][]entity.ID{}
			for _, e := range s.entities {
				for _, target := range r.targets(e.ID) {
					sources[target] = append(sources[target], e.ID)
				}
			}
			return sources
		})
		r.sources = func(target entity.ID) []entity.ID { return index()[target] }
		if c.Name == childOfName {
			r.sources = func(parent entity.ID) []entity.ID { return s.children[parent] }
		}
		relations = append(relations, r)
	}
	return relations
}

func looksLikeRelation(s *codec.Shape) bool {
	if s != nil && s.Kind == codec.Slice {
		s = s.Elem
	}
	isHandle := func(f codec.Field) bool { return f.Shape.Kind == codec.Handle }
	return s != nil && (s.Kind == codec.Handle || s.Kind == codec.Struct && slices.ContainsFunc(s.Fields, isHandle))
}

// relationInfo is who links to an entity. Its own links are among its components.
type relationInfo struct {
	Name    string      `json:"name"`
	Sources []entity.ID `json:"sources"`
	Total   int         `json:"total"`
}

func relationsOf(of subject, e entity.ID) (infos []relationInfo) {
	for _, r := range of.relations() {
		if sources := r.sources(e); len(sources) > 0 {
			infos = append(infos, relationInfo{r.name, sources[:min(len(sources), mostRelated)], len(sources)})
		}
	}
	return infos
}

type treeReply struct {
	Tick     uint64       `json:"tick"`
	Total    int          `json:"total"`
	Offset   int          `json:"offset"`
	Entities []treeEntity `json:"entities"`
}

type treeEntity struct {
	entityInfo
	Sources int `json:"sources"`
}

// showTree gives the sources of an entity, or with none the roots of the relation.
func showTree(of subject, r *request) (any, error) {
	c := of.census()
	w, err := r.window(50)
	if err != nil {
		return nil, err
	}
	name, relations := cmp.Or(r.Get("relation"), childOfName), of.relations()
	i := slices.IndexFunc(relations, func(candidate relation) bool { return candidate.name == name })
	if i < 0 {
		return nil, refuse(http.StatusNotFound, "there is no relation %.80q", name)
	}
	var listed []entity.ID
	if r.Has("id") {
		e, err := r.entity(c.living)
		if err != nil {
			return nil, err
		}
		listed = relations[i].sources(e)
	} else {
		listed = c.roots(relations[i])
	}
	reply := treeReply{Tick: c.tick, Total: len(listed), Offset: w.offset, Entities: []treeEntity{}}
	for _, e := range pageOf(listed, w) {
		reply.Entities = append(reply.Entities, treeEntity{describe(of, &c, e, briefly), len(relations[i].sources(e))})
	}
	return reply, nil
}

// roots returns the targets that have no living one themselves. If the relation may have
// cycles, which no root leads to, it returns all targets.
func (c *census) roots(r relation) (roots []entity.ID) {
	targets := roomFor(c.living)
	for _, index := range c.match(filter{with: []string{r.name}}).page(0, everything.limit) {
		for _, target := range r.targets(c.living.Occupant(index)) {
			if c.living.Alive(target) {
				targets.addAll([]entity.ID{target})
			}
		}
	}
	for _, index := range targets.page(0, everything.limit) {
		e := c.living.Occupant(index)
		if !r.acyclic || !slices.ContainsFunc(r.targets(e), c.living.Alive) {
			roots = append(roots, e)
		}
	}
	return roots
}
