package delta

import (
	"iter"
	"maps"
	"reflect"
	"sync"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

// View is the part of a source that some clients see. An entity that enters it is
// sent whole, one that leaves it is despawned on the replica, and hidden data is
// in no delta. Every view has the tick and the resources.
//
// Encoding costs what the view holds, whatever the size of the world. Any number
// of clients may share a view, and a view that is no longer used needs no closing.
// It forgets an entity that dies or whose spawn is undone, and all entities when the group is loaded.
//
// Changes to a view take effect with the first delta for each capture. They read
// the group. A view is safe for concurrent use, but not during a capture.
type View struct {
	viewRef
	source *Source
	stream uint64
	lock   sync.Mutex

	// What the game has asked for since the view was last synced.
	requests     requests
	cleared      bool // the requests replace the members
	wantedBase   level
	wantsTrees   bool
	roots        []*netseam.Roots
	kept         map[entity.ID]level // what each would be without Keep
	wantedAccess map[reflect.Type]Access
	loads        uint64 // Timeline.Epoch when the requests and members were made

	// The view as of the capture seq.
	seq        uint64
	base       level // of an entity that is not a member
	access     map[reflect.Type]Access
	showsTrees bool
	rootsAt    uint64 // rootChanges when the trees were grown
	told       memberList
	trees      memberList   // told and their descendants, if it shows trees
	grown      requests     // scratch memory for those
	members    []viewMember // the list of trees or of told
	words      []viewWord
	glance     glance
	expires    uint64 // the earliest change of a member that is only kept for its history
	reset      uint64 // earlier cursors get the whole state

	shared map[Cursor]encoding // the results of Encode for seq, by their start
}

// level is how much of an entity a view has.
type level uint8

const (
	hidden level = iota
	shown
	owned
)

// NewView returns a view of s with no entity in it.
func NewView(s *Source) *View {
	v := &View{source: s, stream: s.streams.Add(1), loads: s.group.Timeline.Epoch()}
	v.viewRef = store.RefTo(&netseam.View{Sight: v.sight, Enter: v.enter, Leave: v.leave, ShowTrees: v.showTreesUpTo, Forget: v.forgetRecalled})
	store.Follow(s.group, v, (*View).forgetVoided)
	return v
}

// forgetVoided keeps a stranger that gets a handle after a rewind from being shown
// or owned in its place. One that was hidden stays so, which gives nothing away.
func (v *View) forgetVoided(jump store.Jump) {
	if jump.NewEpoch {
		return // see noticeLoads
	}
	v.lock.Lock()
	defer v.lock.Unlock()
	for e := range jump.Voided {
		v.forget(e)
	}
}

// forgetRecalled implements netseam.View.Forget.
func (v *View) forgetRecalled(e entity.ID, since uint64) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if r, _ := v.requests.last(e); r.during <= since {
		v.forget(e)
	}
}

func (v *View) forget(e entity.ID) {
	l := v.asked(e)
	if l <= v.wantedBase {
		return
	}
	if unkept, ok := v.kept[e]; ok {
		l = unkept
		delete(v.kept, e)
	}
	v.request(e, min(l, v.wantedBase), false)
}

// Show puts e in the view. It returns false if e is dead or local.
func (v *View) Show(e entity.ID) bool { return v.ask(e, shown) }

// Own is Show that also sends e's [OwnerOnly] components, until Show or Hide.
func (v *View) Own(e entity.ID) bool { return v.ask(e, owned) }

// Hide takes e out of the view. It returns false if e is dead or local.
func (v *View) Hide(e entity.ID) bool { return v.ask(e, hidden) }

// ShowAll puts every entity in the view, also those yet to be spawned, and undoes
// earlier calls of Hide and Own. If the view was not like that, the next deltas
// are whole states.
//
// A load or a rewind can bring back an entity that the view has forgotten, which
// is then shown unless it is hidden again. [View.ShowOnly] has no such risk.
func (v *View) ShowAll() { v.restart(shown) }

// HideAll empties the view. After ShowAll, the next deltas are whole states.
func (v *View) HideAll() { v.restart(hidden) }

// ShowOnly is HideAll and then Show for each entity, such as those of a tag or
// of a grid's cells. What was in the view and stays is not sent again.
func (v *View) ShowOnly(entities iter.Seq[entity.ID]) {
	v.HideAll()
	for e := range entities {
		v.Show(e)
	}
}

// Has reports whether e is in the view, counting changes that no delta has yet.
func (v *View) Has(e entity.ID) bool {
	v.lock.Lock()
	defer v.lock.Unlock()
	return v.wanted(e) != hidden
}

// wanted returns the level that e is to have.
func (v *View) wanted(e entity.ID) level {
	if !v.canHold(e) {
		return hidden
	}
	l := v.asked(e)
	if l == v.wantedBase && v.wantsTrees {
		return v.inherited(e)
	}
	return l
}

// canHold reports whether e is alive and shared. It also notices a load.
func (v *View) canHold(e entity.ID) bool {
	g := v.source.group
	v.noticeLoads(g.Timeline.Epoch())
	return !e.IsLocal() && g.Entities.Alive(e)
}

// asked returns the level that the game has asked for e itself.
func (v *View) asked(e entity.ID) level {
	if r, ok := v.requests.last(e); ok {
		return r.level
	}
	if v.cleared {
		return v.wantedBase
	}
	return v.told.levelOf(e, v.wantedBase)
}

func (v *View) ask(e entity.ID, l level) bool {
	v.lock.Lock()
	defer v.lock.Unlock()
	if !v.canHold(e) {
		return false
	}
	v.tell(e, l, true)
	return true
}

// enter implements netseam.View.Enter.
func (v *View) enter(e entity.ID) {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.canHold(e) {
		v.tell(e, shown, false)
	}
}

// leave implements netseam.View.Leave.
func (v *View) leave(e entity.ID) {
	v.lock.Lock()
	defer v.lock.Unlock()
	// A dead one too, as it may be back before the view is next synced.
	if (v.canHold(e) || v.wantedBase == hidden) && !v.requests.lastIsByGame(e) {
		v.tell(e, hidden, false)
	}
}

func (v *View) tell(e entity.ID, l level, byGame bool) {
	if _, kept := v.kept[e]; kept {
		v.kept[e] = l
	} else {
		v.request(e, l, byGame)
	}
}

func (v *View) request(e entity.ID, l level, byGame bool) {
	r := request{entity: e, level: l, byGame: byGame, seq: v.source.now.seq, during: v.source.group.DeltaVersion()}
	v.requests.add(r, v.dropIfDead)
}

// dropIfDead reports whether a request can go, and then ends its Keep. One that overrides
// a member must stay, as a rewind can bring the handle back to life.
func (v *View) dropIfDead(r request) bool {
	e, s := r.entity, v.source
	if s.group.Entities.Alive(e) || s.has(e) || v.told.levelOf(e, v.base) != v.base {
		return false
	}
	delete(v.kept, e)
	return true
}

func (v *View) restart(base level) {
	v.lock.Lock()
	defer v.lock.Unlock()
	v.noticeLoads(v.source.group.Timeline.Epoch())
	v.requests.clear()
	v.cleared, v.wantedBase = true, base
	for e := range v.kept {
		v.kept[e] = base
		v.request(e, owned, false)
	}
}

// noticeLoads forgets handles that a load has given to other entities.
func (v *View) noticeLoads(loads uint64) {
	if v.loads < loads {
		v.requests.clear()
		v.cleared, v.loads, v.kept = true, loads, nil
	}
}

// Access is on which of a view's entities a component is sent.
type Access uint8

// The kinds of access.
const (
	Visible   Access = iota // on all; the default
	OwnerOnly               // on those given to [View.Own]
	Hidden                  // on none
)

// SetAccess sets on which entities v sends the component T. After a change, the
// next deltas are whole states.
func SetAccess[T any](v *View, access Access) {
	t := reflect.TypeFor[T]()
	if err := store.CheckComponent(t); err != nil {
		mistake("%v", err)
	}
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.wantedAccess == nil {
		v.wantedAccess = map[reflect.Type]Access{}
		maps.Copy(v.wantedAccess, v.access)
	}
	v.wantedAccess[t] = access
	if access == Visible {
		delete(v.wantedAccess, t)
	}
}

func (v *View) accessTo(t *track) Access {
	if t.component == nil || len(v.access) == 0 {
		return Visible
	}
	return v.access[t.component.Type]
}

// start brings the view up to the last capture, and returns where a delta from c
// starts, which is zero for a whole state and packed for format 2. Until the next
// capture, what the view holds can then be read without its lock.
func (v *View) start(c Cursor, stream uint64) (from Cursor, err error) {
	v.lock.Lock()
	defer v.lock.Unlock()
	s := v.source
	if s.err != nil {
		return Cursor{}, s.err
	}
	if v.loads > s.loads {
		return Cursor{}, failf(ErrCursor, "the group was loaded after the last capture; call Source.Capture")
	}
	if err := s.check(c, stream); err != nil {
		return Cursor{}, err
	}
	v.sync()
	resumes := c.seq == s.baselines.resumed && v == s.all
	if c.seq < v.reset {
		c = Cursor{packing: c.packing}
	}
	if c.packing == asking && (c.seq == 0 || resumes) {
		c.packing = packed
	}
	if c.packing != packed {
		return c.WithFormat(1), nil
	}
	if c.prior < max(v.reset, s.floor) || c.prior == c.seq {
		c.prior = 0
	}
	return c, nil
}
