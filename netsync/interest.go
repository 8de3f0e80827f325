package netsync

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync/internal/nearby"
)

// Interest fills clients' views by distance. Each [Server.Update] brings it up to
// date, at a cost that follows what has moved and what is near that.
//
// It shows and hides the entities that have a T and whose parent has none, and their
// descendants go with them. Other entities are the game's to show, which does not reveal
// their descendants that have a T. Use View.Keep for a client's own, which then stay,
// with their descendants and their private data, wherever they are.
type Interest[T any] struct {
	server  *Server
	at      func(T) (x, y float64)
	grid    *nearby.Grid
	places  group.Key[T]
	parents group.Key[group.ChildOf]
	moved   *join.Query0
	adopted *join.Query0
	lost    []entity.ID // have lost their T since the last update
	unsure  []entity.ID // may have moved, or have another parent
	follows map[ClientID]*following
	sights  sights
	roots   netseam.Roots
}

// sights is attached to a group, so that an entity stays while any interest sees it.
type sights map[*delta.View]*sight

// following is where one client looks from.
type following struct {
	sight  *sight
	eyes   map[entity.ID]*nearby.Eye
	during uint64 // Group.DeltaVersion when the eyes were given
}

// sight counts the eyes that see each entity of a view, which a team may share.
type sight struct {
	view    *delta.View
	clients int
	seen    map[entity.ID]int
}

func (s *sight) Enter(e entity.ID) {
	s.seen[e]++
	if s.seen[e] == 1 {
		store.Open(s.view).Enter(e)
	}
}

func (s *sight) Leave(e entity.ID) {
	s.seen[e]--
	if s.seen[e] == 0 {
		delete(s.seen, e)
		store.Open(s.view).Leave(e)
	}
}

// NewInterest returns an area of interest on the plane that at maps a T to. An entity
// enters within radius and leaves beyond radius plus margin, so one that wavers at
// the edge does not flicker. It needs [ServerConfig].Views.
func NewInterest[T any](s *Server, radius, margin float64, at func(T) (x, y float64)) *Interest[T] {
	s.needViews()
	if !(radius > 0 && margin >= 0) || math.IsInf(radius+margin, 0) {
		panic(fmt.Sprintf("netsync: an interest with radius %v and margin %v; make the one positive and the other at least zero", radius, margin))
	}
	g := s.group
	shared, fresh := store.Attached[sights](s.record)
	if fresh {
		*shared = sights{}
	}
	in := &Interest[T]{
		server: s, at: at, grid: nearby.NewGrid(radius, margin),
		places: group.KeyOf[T](g), parents: group.KeyOf[group.ChildOf](g),
		moved:   join.New0(g, join.Changed[T](), join.IncludeDisabled()),
		adopted: join.New0(g, join.Changed[group.ChildOf](), join.IncludeDisabled()),
		follows: map[ClientID]*following{}, sights: *shared,
	}
	in.roots.Has = in.isTopmost
	s.onClose = append(s.onClose, in.close,
		group.OnRemove(g, func(e entity.ID, _ T) { in.lost = append(in.lost, e); in.doubtChildren(e) }),
		group.OnAdd(g, func(e entity.ID, _ T) { in.doubtChildren(e) }),
		group.OnRemove(g, func(e entity.ID, _ group.ChildOf) { in.unsure = append(in.unsure, e) }))
	s.interests = append(s.interests, in.update)
	store.Follow(s.record, in, (*Interest[T]).jumped)
	store.FollowRecalls(s.record, in, (*Interest[T]).recalled)
	return in
}

func (in *Interest[T]) close() {
	for _, f := range in.follows {
		if f.sight != nil {
			in.detach(f)
		}
	}
}

// Follow has a client see what is near any of the entities, in place of those given
// before. One that dies goes on seeing from where it was. A load ends it, as it
// empties the views. It returns false if there is no such client.
func (in *Interest[T]) Follow(client ClientID, entities ...entity.ID) bool {
	if in.server.peer(client) == nil {
		return false
	}
	f := in.follows[client]
	if f == nil {
		f = &following{eyes: map[entity.ID]*nearby.Eye{}}
		in.follows[client] = f
	}
	f.during = in.server.record.DeltaVersion()
	old := f.eyes
	f.eyes = make(map[entity.ID]*nearby.Eye, len(entities))
	for _, e := range entities {
		f.eyes[e] = old[e]
	}
	for e, eye := range old {
		if f.eyes[e] == nil {
			in.grid.Close(eye)
		}
	}
	return true
}

// doubtChildren is for an entity that gains or loses its T.
func (in *Interest[T]) doubtChildren(e entity.ID) {
	children := in.server.group.Children(e)
	in.unsure = append(in.unsure, children...)
	if len(children) > 0 || in.parents.Has(e) {
		in.roots.Changes++
	}
}

func (in *Interest[T]) jumped(jump store.Jump) {
	for _, e := range in.lost {
		if jump.Voids(e) {
			in.grid.Remove(e) // now, or it would hide the stranger that gets the handle
		}
	}
	for _, f := range in.follows {
		for e, eye := range f.eyes {
			if jump.Voids(e) && (jump.NewEpoch || !in.server.record.Replica) {
				in.grid.Close(eye)
				delete(f.eyes, e)
			}
		}
	}
}

// recalled is jumped for a rewind upstream. A stranger may have the handle already.
func (in *Interest[T]) recalled(recall store.Recall) {
	e := recall.Entity
	in.grid.Remove(e)
	in.unsure = append(in.unsure, e)
	for _, f := range in.follows {
		if f.during <= recall.Since {
			in.grid.Close(f.eyes[e])
			delete(f.eyes, e)
		}
	}
}

// update leaves its lists as they are until the end, so that a panic in at loses nothing.
func (in *Interest[T]) update() {
	for _, e := range in.lost {
		in.grid.Remove(e)
	}
	in.unsure, in.lost = append(in.unsure, in.lost...), in.lost[:0]
	for _, query := range []*join.Query0{in.moved, in.adopted} {
		for e := range query.All() {
			in.unsure = append(in.unsure, e)
		}
	}
	for _, client := range slices.Sorted(maps.Keys(in.follows)) {
		in.aim(client, in.follows[client])
	}
	for _, e := range in.unsure {
		if place, ok := in.places.Get(e); ok && !e.IsLocal() && in.carrierOf(e).IsZero() {
			x, y := in.at(place)
			in.grid.Move(e, x, y)
		} else {
			in.grid.Remove(e)
		}
	}
	in.unsure = in.unsure[:0]
	in.grid.Settle()
}

// carrierOf returns e's parent if that has a place.
func (in *Interest[T]) carrierOf(e entity.ID) entity.ID {
	if link, ok := in.parents.Get(e); ok && in.places.Has(link.Parent) {
		return link.Parent
	}
	return entity.ID{}
}

// maxCarriers ends the walk up a hierarchy that is a cycle.
const maxCarriers = 1024

// isTopmost reports whether e has a place and no ancestor has.
func (in *Interest[T]) isTopmost(e entity.ID) bool {
	if !in.places.Has(e) {
		return false
	}
	for range maxCarriers {
		link, ok := in.parents.Get(e)
		if !ok {
			return true
		}
		e = link.Parent
		if in.places.Has(e) {
			return false
		}
	}
	return false
}

// aim puts a client's eyes where its entities are, for the view that it has.
func (in *Interest[T]) aim(client ClientID, f *following) {
	p := in.server.peer(client)
	if f.sight != nil && (p == nil || p.view != f.sight.view) {
		in.detach(f)
	}
	if p == nil {
		delete(in.follows, client)
		return
	}
	if f.sight == nil {
		in.attach(f, p.view)
	}
	for e, eye := range f.eyes {
		root := e
		for i := 0; i < maxCarriers && !in.carrierOf(root).IsZero(); i++ {
			root = in.carrierOf(root)
		}
		if place, ok := in.places.Get(root); ok {
			if eye == nil {
				eye = nearby.NewEye(f.sight)
				f.eyes[e] = eye
			}
			x, y := in.at(place)
			in.grid.Look(eye, x, y)
		}
	}
}

func (in *Interest[T]) attach(f *following, view *delta.View) {
	store.Open(view).ShowTrees(&in.roots)
	if in.sights[view] == nil {
		in.sights[view] = &sight{view: view, seen: map[entity.ID]int{}}
	}
	f.sight = in.sights[view]
	f.sight.clients++
}

func (in *Interest[T]) detach(f *following) {
	for e, eye := range f.eyes {
		in.grid.Close(eye)
		f.eyes[e] = nil
	}
	in.grid.Settle() // before the view gets a new sight
	f.sight.clients--
	if f.sight.clients == 0 {
		delete(in.sights, f.sight.view)
	}
	f.sight = nil
}
