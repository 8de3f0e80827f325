package predict

// The state at tick N is the group before tick N is played. The server sends it with
// Group.Tick at N, and a client's own entities are ahead of it, at prediction.now.

import (
	"iter"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/tags"
)

// prediction keeps some entities of a replica ahead of the rest. Its work follows
// their number, and never the replica's size.
type prediction struct {
	group    *group.Group
	record   *store.Group
	owned    *group.Index[Owner, netsync.ClientID]
	byOrigin *group.Index[origin, origin]
	owners   group.Key[Owner]
	origins  group.Key[origin]
	disabled *tags.Set
	// play runs the game's step.
	play func(tick uint64, actors iter.Seq[entity.ID]) error

	client    netsync.ClientID   // whose entities are predicted, or 0 for none
	marked    map[entity.ID]bool // by Client.Predict
	confirmed uint64             // the tick of the last state from the server
	now       uint64             // the next tick to play
	playing   uint64             // the tick that play is in

	tracked  []*tracked
	byEntity map[entity.ID]*tracked
	buried   map[entity.ID]uint64 // predicted entities that the server has despawned, and when
	effects  effects
	drawings []corrected

	exposed bool // the tracked entities show the server's values, for states to be applied
	unsound bool // what they hold cannot be built on, so the ticks must be played again
	stats   ClientStats
}

// tracked is an entity that is predicted, or whose despawn is.
type tracked struct {
	entity entity.ID
	origin origin
	acts   bool // the step plays it; otherwise the step has only despawned it

	confirmed image   // the server's word, or for a local entity what it was spawned with
	history   []image // one for each tick up to now, or up to its death
	first     uint64  // the tick of history[0]
	gone      uint64  // the first tick without it, or 0
	spawned   spawned // of a local one
}

// at returns the predicted state at a tick, if the entity was predicted to be there.
func (t *tracked) at(tick uint64) (image, bool) {
	if tick < t.first || tick-t.first >= uint64(len(t.history)) {
		return image{}, false
	}
	return t.history[tick-t.first], true
}

func (t *tracked) goneBy(tick uint64) bool { return t.gone != 0 && t.gone <= tick }

// corrected is told before and after the predicted entities are put right.
type corrected interface {
	correcting()
	corrected()
}

func newPrediction(g *group.Group) *prediction {
	return &prediction{
		group: g, record: store.Open(g), owners: group.KeyOf[Owner](g), origins: group.KeyOf[origin](g),
		owned:    group.NewIndex(g, func(o Owner) netsync.ClientID { return o.Client }),
		byOrigin: group.NewIndex(g, func(o origin) origin { return o }),
		disabled: tags.Disabled(g), marked: map[entity.ID]bool{}, byEntity: map[entity.ID]*tracked{}, buried: map[entity.ID]uint64{},
	}
}

func (p *prediction) track(t *tracked) {
	p.tracked = append(p.tracked, t)
	p.byEntity[t.entity] = t
}

// keep drops the tracked entities for which it is not true.
func (p *prediction) keep(wanted func(*tracked) bool) {
	for _, t := range slices.Clone(p.tracked) { // wanted sets off watchers, which can panic
		if !wanted(t) {
			p.drop(t)
		}
	}
}

func (p *prediction) drop(t *tracked) {
	delete(p.byEntity, t.entity)
	p.tracked = slices.DeleteFunc(p.tracked, func(other *tracked) bool { return other == t })
}

// void forgets the entities whose handles have lost their meaning.
func (p *prediction) void(voids func(entity.ID) bool) {
	p.keep(func(t *tracked) bool {
		p.unsound = p.unsound || voids(t.entity)
		return !voids(t.entity)
	})
	maps.DeleteFunc(p.marked, func(e entity.ID, _ bool) bool { return voids(e) })
	maps.DeleteFunc(p.buried, func(e entity.ID, _ uint64) bool { return voids(e) })
}

// expose gives the tracked entities the server's values, to which a delta applies.
func (p *prediction) expose() {
	if p.exposed {
		return
	}
	wasUnsound := p.unsound
	p.unsound = true // in case a watcher panics
	for _, t := range p.tracked {
		if !t.entity.IsLocal() {
			t.confirmed.restore(p.record, t.entity)
		}
	}
	p.exposed, p.unsound = true, wasUnsound
}

// reconcile goes on from the server's state, which the tracked entities show.
func (p *prediction) reconcile(tick uint64) error {
	for _, d := range p.drawings {
		d.correcting()
		defer d.corrected()
	}
	replay := p.unsound || tick < p.confirmed || tick > p.now
	judged := !replay
	burial := max(tick, p.confirmed+1) // after a restore, the timeline has yet to show the ticks that it took back
	p.unsound, p.confirmed, p.now = true, tick, max(p.now, tick)

	wanted := p.wanted()
	p.adopt()
	wrong := p.compare(burial)
	regrouped := p.regroup(wanted)
	p.exposed = false
	if wrong && judged {
		p.stats.Corrections++
		defer p.effects.confirm(tick) // after the replay, to which those of the wrong ticks may have moved
	} else {
		p.effects.confirm(tick)
	}
	if replay || wrong || regrouped {
		return p.replay()
	}
	for _, t := range p.tracked {
		p.resume(t)
	}
	p.unsound = false
	return nil
}

// wanted returns the server's entities that are to be predicted.
func (p *prediction) wanted() []entity.ID {
	if p.client == 0 {
		return nil
	}
	wanted := slices.DeleteFunc(p.owned.Find(p.client), entity.ID.IsLocal)
	for e := range p.marked {
		switch owner, owned := p.owners.Get(e); {
		case !p.group.Alive(e):
			delete(p.marked, e)
		case owned && owner.Client != p.client:
			wanted = append(wanted, e)
		}
	}
	slices.SortFunc(wanted, entity.Compare)
	return wanted
}

// compare takes the server's word on each tracked entity, and reports whether any was predicted
// otherwise. The dead are not drawn until the timeline has reached the tick of their burial.
func (p *prediction) compare(burial uint64) (wrong bool) {
	p.keep(func(t *tracked) bool {
		switch {
		case t.entity.IsLocal() && t.origin.Tick >= p.confirmed && p.client != 0 && p.group.Alive(t.entity):
			return true // the server has yet to play the tick that spawns it
		case t.entity.IsLocal():
			wrong = wrong || !t.goneBy(p.confirmed)
			p.withdraw(t)
			return false
		case !p.group.Alive(t.entity):
			wrong = wrong || !t.goneBy(p.confirmed)
			p.buried[t.entity] = burial
			return false
		}
		predicted, there := t.at(p.confirmed)
		t.confirmed = capture(p.record, t.entity, predicted)
		wrong = wrong || t.goneBy(p.confirmed) || t.acts && (!there || !predicted.equal(t.confirmed))
		return true
	})
	return wrong
}

// regroup tracks the wanted entities and no other actors, and reports whether that changed anything.
func (p *prediction) regroup(wanted []entity.ID) (changed bool) {
	p.keep(func(t *tracked) bool {
		_, isWanted := slices.BinarySearchFunc(wanted, t.entity, entity.Compare)
		stays := t.entity.IsLocal() || t.acts == isWanted && p.client != 0
		changed = changed || !stays
		return stays
	})
	for _, e := range wanted {
		if p.byEntity[e] == nil {
			born, _ := p.origins.Get(e)
			p.track(&tracked{entity: e, origin: born, acts: true, confirmed: capture(p.record, e, image{})})
			changed = true
		}
	}
	return changed
}

// resume gives an entity its predicted present again, as the server agrees so far.
func (p *prediction) resume(t *tracked) {
	if t.acts && t.first < p.confirmed {
		t.history, t.first = slices.Delete(t.history, 0, int(p.confirmed-t.first)), p.confirmed
	}
	if t.gone != 0 {
		p.hide(t)
	} else {
		t.history[len(t.history)-1].restore(p.record, t.entity)
	}
}
