package inspect

import (
	"cmp"
	"math"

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
	Parent     entity.ID   `json:"parent,omitzero"`
	Children   []entity.ID `json:"children"`
	ChildCount int         `json:"childCount"`
}

func listEntities(of subject, r *request) (any, error) {
	c := of.census()
	offset, offsetErr := r.number("offset", 0, math.MaxInt32)
	limit, limitErr := r.number("limit", 50, maxLimit)
	f, filterErr := c.parseFilter(r)
	if err := cmp.Or(offsetErr, limitErr, filterErr); err != nil {
		return nil, err
	}
	matches := c.match(f)
	reply := entitiesReply{Tick: c.tick, Total: matches.count(), Offset: offset, Entities: []entityInfo{}}
	for _, index := range matches.page(offset, limit) {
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
