package predict

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
)

// Adopted is the event, on a client's group, of a predicted spawn having become
// the server's entity. Shared has taken on the components of Local that are not
// sent, such as a sprite. Local entities that named Local name Shared, and Local is dead.
type Adopted struct{ Local, Shared entity.ID }

// Withdrawn is the event, on a client's group, of a predicted spawn having been
// despawned because the server made no such entity, or has despawned it already.
type Withdrawn struct{ Local entity.ID }

// spawned is the types of the components that a predicted spawn was given.
type spawned []reflect.Type

func (s spawned) matches(components []any) bool {
	return slices.EqualFunc(s, components, func(t reflect.Type, c any) bool { return t == reflect.TypeOf(c) })
}

// spawn gives a tick that is played again the entity that it made before, so that
// a correction is no death and birth to those who watch.
func (p *prediction) spawn(_, born actor, components []any) entity.ID {
	t := p.predictedSpawn(born.origin)
	if t != nil && !t.spawned.matches(components) {
		p.withdraw(t)
		t = nil
	}
	if t != nil {
		t.confirmed.restore(p.record, t.entity)
		p.group.Insert(t.entity, components...)
	} else {
		t = &tracked{entity: p.group.SpawnLocal(append(components, provisional{})...), origin: born.origin, acts: true}
		for _, c := range components {
			t.spawned = append(t.spawned, reflect.TypeOf(c))
		}
		t.confirmed = p.captureAlive(t, image{})
		p.track(t)
	}
	t.first = p.playing + 1
	return t.entity
}

// isProvisional holds from a predicted spawn's birth, which is before it is tracked.
func (p *prediction) isProvisional(e entity.ID) bool {
	return p.record.ComponentFor(reflect.TypeFor[provisional]()).Pointer(e) != nil
}

func (p *prediction) predictedSpawn(born origin) *tracked {
	for _, t := range p.tracked {
		if t.origin == born && t.entity.IsLocal() {
			return t
		}
	}
	return nil
}

func (p *prediction) despawn(_ actor, e entity.ID) bool {
	t := p.byEntity[e]
	switch {
	case t == nil && (e.IsLocal() || !p.group.Alive(e)):
		return p.group.Despawn(e)
	case t == nil:
		t = &tracked{entity: e, confirmed: capture(p.record, e, image{})}
		p.track(t)
	case t.gone != 0:
		return false
	}
	t.gone = p.playing + 1
	p.hide(t)
	return true
}

// hide keeps queries from finding an entity.
func (p *prediction) hide(t *tracked) { p.disabled.Add(t.entity) }

// adopt has the server's new entities take the place of those that were predicted.
func (p *prediction) adopt() {
	for _, t := range p.tracked {
		local := t.entity
		if !local.IsLocal() || !p.group.Alive(local) {
			continue
		}
		alike := p.byOrigin.Find(t.origin)
		at := slices.IndexFunc(alike, func(e entity.ID) bool { return !e.IsLocal() && p.byEntity[e] == nil })
		if at < 0 {
			continue
		}
		shared := alike[at]
		delete(p.byEntity, local)
		t.entity, p.byEntity[shared] = shared, t
		for _, other := range p.tracked {
			other.confirmed.rename(local, shared)
			for _, im := range other.history {
				im.rename(local, shared)
			}
		}
		events.Send(p.group, Adopted{Local: local, Shared: shared})
		p.replace(local, shared)
	}
}

// buryUnadopted keeps the timeline from showing the server's entity for a predicted spawn,
// if the states of its birth and its death come in one frame.
func (p *prediction) buryUnadopted(e entity.ID, born origin) {
	if !e.IsLocal() && p.predictedSpawn(born) != nil {
		p.buried[e] = p.group.Tick()
	}
}

func (p *prediction) replace(local, shared entity.ID) {
	defer p.group.Despawn(local) // also if a watcher panics
	renameInLocals(p.record, local, shared)
	copyUnsent(p.record, local, shared)
}

// despawnStrays despawns the predicted spawns that are not tracked: those whose
// watcher panicked as they were born, or that an undone transaction brought back.
func (p *prediction) despawnStrays() {
	var strays []entity.ID
	for e := range holdersOf(p.record.ComponentFor(reflect.TypeFor[provisional]())) {
		if p.byEntity[e] == nil {
			strays = append(strays, e)
		}
	}
	for _, e := range strays {
		if !p.disabled.Has(e) { // as it is once the step has despawned it
			events.Send(p.group, Withdrawn{Local: e})
		}
	}
	p.group.DespawnAll(strays)
}

// withdraw despawns a predicted spawn that the server will not confirm.
func (p *prediction) withdraw(t *tracked) {
	p.drop(t)
	if t.gone == 0 {
		events.Send(p.group, Withdrawn{Local: t.entity})
	}
	p.group.Despawn(t.entity)
}
