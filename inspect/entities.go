package inspect

import (
	"cmp"

	"github.com/orrery/orrery/entity"
)

type entityInfo struct {
	ID         entity.ID    `json:"id"`
	Tags       []string     `json:"tags"`
	Components []namedValue `json:"components"`
}

type entitiesReply struct {
	Tick     uint64       `json:"tick"`
	Total    int          `json:"total"`
	Offset   int          `json:"offset"`
	Entities []entityInfo `json:"entities"`
}

type entityReply struct {
	Tick uint64 `json:"tick"`
	entityInfo
	Parent     entity.ID      `json:"parent,omitzero"`
	Children   []entity.ID    `json:"children"`
	ChildCount int            `json:"childCount"`
	Relations  []relationInfo `json:"relations,omitempty"`
}

func listEntities(of subject, r *request) (any, error) {
	c := of.census()
	w, windowErr := r.window(50)
	f, filterErr := c.parseFilter(r)
	if err := cmp.Or(windowErr, filterErr); err != nil {
		return nil, err
	}
	matches := c.match(f)
	for _, where := range f.where {
		if err := c.narrow(matches, of, where); err != nil {
			return nil, err
		}
	}
	reply := entitiesReply{Tick: c.tick, Total: matches.count(), Offset: w.offset, Entities: []entityInfo{}}
	for _, index := range matches.page(w.offset, w.limit) {
		reply.Entities = append(reply.Entities, describe(of, &c, c.living.Occupant(index), briefly))
	}
	return reply, nil
}

func showEntity(of subject, r *request) (any, error) {
	c := of.census()
	e, err := r.entity(c.living)
	if err != nil {
		return nil, err
	}
	parent, children := of.family(e)
	return entityReply{
		Tick: c.tick, entityInfo: describe(of, &c, e, inFull),
		Parent: parent, Children: orEmpty(children[:min(len(children), maxLimit)]), ChildCount: len(children),
		Relations: relationsOf(of, e),
	}, nil
}

func describe(of subject, c *census, e entity.ID, budget int) entityInfo {
	info := entityInfo{ID: e, Tags: []string{}, Components: c.resolveLinks(of.components(e, budget))}
	for _, tag := range c.tags {
		if tag.members.Has(e.Index()) {
			info.Tags = append(info.Tags, tag.name)
		}
	}
	return info
}
