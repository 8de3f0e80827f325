package inspect

import (
	"cmp"
	"net/http"
)

// mostOfAScalar is the budget of one string: 4 MiB.
const mostOfAScalar = 1 << 18

type partReply struct {
	Tick   uint64     `json:"tick"`
	Kind   nodeKind   `json:"kind"`
	Total  int        `json:"total"`
	Offset int        `json:"offset"`
	Parts  []partInfo `json:"parts"`
	Scalar *value     `json:"scalar,omitempty"`
}

type partInfo struct {
	Key  string   `json:"key"`
	Kind nodeKind `json:"kind"`
	Size int      `json:"size"`
	value
}

// showPart gives a page of the parts of a component, a resource or an event, or of a part of one, however large.
func showPart(of subject, r *request) (any, error) {
	c := of.census()
	w, windowErr := r.window(100)
	at, findErr := findNode(of, &c, r)
	if err := cmp.Or(windowErr, findErr); err != nil {
		return nil, err
	}
	reply := partReply{Tick: c.tick, Kind: at.kind(), Total: at.size(), Offset: w.offset, Parts: []partInfo{}}
	if reply.Kind == scalarNode {
		scalar := at.show(mostOfAScalar)
		scalar.resolveLinks(c.living.Alive)
		reply.Scalar = &scalar
	}
	for _, p := range at.parts(w) {
		info := partInfo{p.key, p.kind(), p.size(), p.show(briefly)}
		info.resolveLinks(c.living.Alive)
		reply.Parts = append(reply.Parts, info)
	}
	return reply, nil
}

func findNode(of subject, c *census, r *request) (node, error) {
	at, err := findWhole(of, c, r)
	if err != nil {
		return nil, err
	}
	for _, step := range r.Values["field"] {
		at = at.part(step)
		if at == nil {
			return nil, refuse(http.StatusNotFound, "%.80q has no field or element %.80q", r.Get("name"), step)
		}
	}
	return at, nil
}

func findWhole(of subject, c *census, r *request) (node, error) {
	name, world := r.Get("name"), r.Get("world")
	game, isLive := of.(*live)
	switch {
	case r.Has("id"):
		e, err := r.entity(c.living)
		if err != nil {
			return nil, err
		}
		if found := of.component(e, name); found != nil {
			return found, nil
		}
		return nil, refuse(http.StatusNotFound, "entity %v has no %.80q", e, name)
	case r.Has("event") && isLive:
		return game.event(r)
	}
	if found := of.resource(world, name); found != nil {
		return found, nil
	}
	return nil, refuse(http.StatusNotFound, "there is no resource %.80q in %.80s", name, cmp.Or(world, "the group"))
}
