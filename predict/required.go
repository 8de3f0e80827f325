package predict

// A client compares each state with what it predicted for that tick. It cannot tell
// an entity that a budget has held back from one that has not changed, so the server
// holds back nothing that a client predicts.

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// mostMarks bounds what a client can have sent beyond its budget, besides its own entities.
const mostMarks = 256

// mark is the message of a call of [Client.Predict].
type mark struct {
	Entity entity.ID
	On     bool
}

// announced is the marks that a client has sent to its server.
type announced map[entity.ID]bool

// update sends the marks that have changed.
func (a announced) update(g *group.Group, marked map[entity.ID]bool) {
	for _, e := range slices.SortedFunc(maps.Keys(a), entity.Compare) {
		if !marked[e] {
			delete(a, e)
			events.Send(g, mark{Entity: e})
		}
	}
	if len(a) == min(len(marked), mostMarks) {
		return
	}
	for _, e := range slices.SortedFunc(maps.Keys(marked), entity.Compare) {
		if !a[e] && len(a) < mostMarks {
			a[e] = true
			events.Send(g, mark{Entity: e, On: true})
		}
	}
}

// required is a server's record of what its clients predict.
type required struct {
	owners  group.Key[Owner]
	owned   *group.Index[Owner, netsync.ClientID]
	clients map[netsync.ClientID]*predicted
	deeds   []deed // since the last state
}

// predicted is what one client predicts.
type predicted struct {
	marked map[entity.ID]bool
	actors []entity.ID // at the last state
}

// deed is a call of [Tick.Spawn] or [Tick.Despawn], which the clients that play its actor have made too.
type deed struct {
	by     actor // zero for a despawn outside a loop over Tick.Actors
	entity entity.ID
}

func newRequired(g *group.Group) *required {
	r := &required{
		owners: group.KeyOf[Owner](g), owned: group.NewIndex(g, func(o Owner) netsync.ClientID { return o.Client }),
		clients: map[netsync.ClientID]*predicted{},
	}
	store.Follow(store.Open(g), r, (*required).jumped)
	return r
}

func (r *required) jumped(jump store.Jump) {
	if jump.NewEpoch {
		clear(r.clients)
	}
}

func (r *required) of(client netsync.ClientID) *predicted {
	if r.clients[client] == nil {
		r.clients[client] = &predicted{marked: map[entity.ID]bool{}}
	}
	return r.clients[client]
}

func (r *required) mark(client netsync.ClientID, m mark) {
	marked := r.of(client).marked
	if len(marked) >= mostMarks { // the message that takes a mark away is dropped if a rewind has voided its entity
		maps.DeleteFunc(marked, func(e entity.ID, _ bool) bool { return !r.owners.Has(e) })
	}
	if m.On && len(marked) < mostMarks {
		marked[m.Entity] = true
	} else if !m.On {
		delete(marked, m.Entity)
	}
}

// marksOf returns the entities that a client predicts besides its own. It changes nothing.
func (r *required) marksOf(client netsync.ClientID) map[entity.ID]bool {
	if p := r.clients[client]; p != nil {
		return p.marked
	}
	return nil
}

// submit tells the budgets what the next state must have.
func (r *required) submit(net *netsync.Server, clients []netsync.ClientID) {
	require, serves := store.Open(net).Require, store.Open(net).Serves
	for _, client := range clients {
		if !serves(uint64(client)) {
			continue
		}
		p := r.of(client)
		actors := r.owned.Find(client)
		for e := range p.marked {
			if r.owners.Has(e) {
				actors = append(actors, e)
			}
		}
		// Those of the last state may have died since, or have another owner.
		for _, e := range slices.Concat(p.actors, actors) {
			require(uint64(client), e)
		}
		p.actors = actors
		for _, d := range r.deeds {
			if d.by.entity.IsZero() || d.by.client == client || p.marked[d.by.entity] {
				require(uint64(client), d.entity)
			}
		}
	}
	r.deeds = r.deeds[:0]
}
