package links

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// sweep applies a relation's Fate to the sources of targets that have died. It runs in
// turn with what watchers queued, so it is dropped with that when a state is put back.
// Local sources have their own, or they would shift the turn of the shared ones.
type sweep struct {
	*Relation
	local bool
	dead  []entity.ID // in the order of their deaths; run is queued if there are any

	run     func() // s.clear, made once
	sources []entity.ID
}

func (r *Relation) startSweeps() {
	for i := range r.sweeps {
		s := &r.sweeps[i]
		s.Relation, s.local, s.run = r, i == 1, s.clear
	}
}

// Observe hears of births and deaths.
func (all *registry) Observe(change store.Change) {
	if change.Kind != store.Despawned {
		return
	}
	for _, r := range all.swept {
		possible := r.rosters[change.Entity] != nil || r.behind(r.component) // only a write adds a source
		if !possible || r.Count(change.Entity) == 0 {
			continue
		}
		sources := r.rosters[change.Entity] // the shared ones come first
		if !sources.at(0).source.IsLocal() {
			r.sweeps[0].add(change.Entity)
		}
		if sources.at(sources.count - 1).source.IsLocal() {
			r.sweeps[1].add(change.Entity)
		}
	}
}

func (s *sweep) add(target entity.ID) {
	g := s.group
	sent := !s.component.Transient && !s.component.Private
	followsSource := g.Replica && sent && !s.local && !target.IsLocal() // a delta says what became of them
	if followsSource || g.Timeline.Drops(s.local, s.component.Definition) {
		return
	}
	if len(s.dead) == 0 {
		g.Defer(s.run)
	}
	s.dead = append(s.dead, target)
}

// clear deals with one generation of sources. Their deaths queue it again, so a chain takes no stack.
func (s *sweep) clear() {
	s.sources = s.sources[:0]
	for _, target := range s.dead {
		s.sources = s.AppendSources(s.sources, target)
	}
	s.sources = slices.DeleteFunc(s.sources, func(e entity.ID) bool { return e.IsLocal() != s.local })
	mortal := (s.local || !s.group.Replica) && !s.group.Timeline.Drops(s.local, nil)
	if s.link.Fate == store.Cascade && mortal {
		s.dead = s.dead[:0]
		s.group.Edit(store.Edit{Entities: s.sources})
		return
	}

	// A restore may have given a dead handle to another entity, so Alive cannot tell.
	slices.SortFunc(s.dead, entity.Compare)
	died := func(target entity.ID) bool {
		_, found := slices.BinarySearchFunc(s.dead, target, entity.Compare)
		return found
	}
	slices.SortFunc(s.sources, entity.Compare)
	for _, source := range slices.Compact(s.sources) {
		s.draft.cut(source, died)
	}
	s.dead = s.dead[:0]
	s.draft.commit()
}

// AppendDependents appends the entities that have a link to target with the fate Cascade.
func AppendDependents(dst []entity.ID, g *store.Group, target entity.ID) []entity.ID {
	for _, r := range registryOf(g).swept {
		if r.link.Fate == store.Cascade {
			dst = r.AppendSources(dst, target)
		}
	}
	return dst
}
