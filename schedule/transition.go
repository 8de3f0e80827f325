package schedule

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
)

// stateData is the declared resource of a state.
type stateData[S comparable] struct {
	Current, Next S
	Entered       bool // false until the first tick
}

// visits is the second declared resource of Scenes.
type visits[S comparable] struct {
	Count uint64 // of changes and restarts, from which a replica learns of a return
	Again bool   // a restart is asked for
}

// ownState is the state whose systems this machine has run. A replica changes it
// in place of the declared resources, which are its source's. It is an undeclared
// resource, so that an undone tick puts it back and no delta, load or checkpoint does.
type ownState[S comparable] struct {
	state  stateData[S]
	visits visits[S]

	// What the declared resources held, and who changed them, in the last tick.
	source      S
	sourceVisit uint64
	followed    bool
	epoch       uint64
}

// State is the game's state of type S.
type State[S comparable] struct {
	app         *App
	data        *stateData[S]
	visits      *visits[S]
	own         *ownState[S]
	sent        bool
	restartable bool
	belonging   *join.Query1[join.Read[BelongsTo[S]]] // made when first needed

	// The change under way, fixed when the tick starts.
	leaving, entering bool
	from, to          S
}

func newState[S comparable](a *App, name string) *State[S] {
	s := &State[S]{
		app:    a,
		data:   resources.Must[stateData[S]](a.group),
		visits: resources.Mut[visits[S]](a.group),
		own:    resources.Must[ownState[S]](a.group),
	}
	if d := a.record.ResourceNamed(name); d != nil {
		s.sent = !d.Transient
	}
	s.restartable = s.visits != nil
	if !s.restartable {
		s.visits = new(visits[S])
	}
	return s
}

// follows reports whether the declared resources are a source's to change.
func (s *State[S]) follows() bool { return s.sent && s.app.record.Replica }

// driven returns the records that this machine changes.
func (s *State[S]) driven() (*stateData[S], *visits[S]) {
	if s.follows() {
		return &s.own.state, &s.own.visits
	}
	return s.data, s.visits
}

// machine is a State of any type.
type machine interface {
	// prepare fixes the change for this tick, and reports whether there is one.
	prepare() bool
	// change comes between the systems of OnExit and those of OnEnter.
	change()
}

func (s *State[S]) prepare() bool {
	own, epoch := s.own, s.app.record.Timeline.Epoch()
	switch {
	case s.follows():
		s.askForSourceState()
	case own.followed && own.epoch == epoch:
		s.takeOver()
	case own.state.Entered && (!s.data.Entered || s.data.Current != own.state.Current):
		s.despawnBelonging(own.state.Current, true) // a load or a restore has ended the state
	}
	own.followed, own.epoch = s.follows(), epoch
	s.remember()

	state, visit := s.driven()
	s.from, s.to = state.Current, state.Next
	s.entering = !state.Entered || s.to != s.from || visit.Again
	s.leaving = s.entering && state.Entered
	visit.Again = false
	return s.entering
}

// askForSourceState turns what the source has done since the last tick into a request.
func (s *State[S]) askForSourceState() {
	own := s.own
	moved := s.data.Current != own.source
	if moved || s.visits.Count != own.sourceVisit {
		own.state.Next, own.visits.Again = s.data.Current, !moved
	}
}

// takeOver has a group that was a replica go on from the state that it has run.
func (s *State[S]) takeOver() {
	s.askForSourceState()
	state := s.own.state
	if s.data.Next != s.data.Current {
		state.Next = s.data.Next
	}
	*s.data = state
	s.visits.Again = s.visits.Again || s.own.visits.Again
}

func (s *State[S]) remember() {
	own := s.own
	own.source, own.sourceVisit = s.data.Current, s.visits.Count
	if !s.follows() {
		own.state = stateData[S]{Current: s.data.Current, Next: s.data.Current, Entered: s.data.Entered}
		own.visits.Again = false
	}
}

func (s *State[S]) change() {
	if !s.entering {
		return
	}
	state, visit := s.driven()
	if s.leaving {
		s.despawnBelonging(s.from, s.app.record.Replica)
	}
	if s.leaving && s.restartable {
		visit.Count++
	}
	state.Current, state.Entered = s.to, true
	if !s.follows() {
		s.remember()
	}
}

// despawnBelonging despawns the entities of a state in the order of their handles,
// so that the order of rows has no say in which handles are issued next.
func (s *State[S]) despawnBelonging(state S, onlyLocal bool) {
	a := s.app
	if c := a.record.ByType.Get(reflect.TypeFor[BelongsTo[S]]()); c == nil || c.Count() == 0 {
		return
	}
	if s.belonging == nil {
		s.belonging = join.New1[join.Read[BelongsTo[S]]](a.group, join.IncludeDisabled())
	}
	spared := func(e entity.ID) bool { return onlyLocal && !e.IsLocal() }
	var found []entity.ID
	for e, row := range s.belonging.All() {
		if row.Get().Get().State == state && !spared(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, entity.Compare)
	seen := make(map[entity.ID]bool, len(found))
	for _, e := range found {
		seen[e] = true
	}
	for i := 0; i < len(found); i++ {
		for _, child := range a.group.Children(found[i]) {
			if !seen[child] && !spared(child) {
				seen[child] = true
				found = append(found, child)
			}
		}
	}
	a.guard(&watchers, func() error { a.group.DespawnAll(found); return nil })
	a.drain()
}

func (a *App) changeStates() {
	changing := false
	for _, m := range a.machines {
		changing = m.prepare() || changing
	}
	if !changing {
		return
	}
	a.runStage(exiting)
	for _, m := range a.machines {
		m.change()
	}
	a.runStage(entering)
}
