package join

import (
	"reflect"
	"slices"
	"sort"
	"weak"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Removed matches entities that have lost their T since the query last ran to its end,
// or was made, and have none. If the query requires nothing else, that includes the dead.
func Removed[T any]() Filter {
	return filterOf(func(q *query) subset { return q.lossesOf(q.uses(reflect.TypeFor[T]())) })
}

// Despawned matches entities that have died since the query last ran to its end, or was
// made. The dead have no components or tags, so it is for a query that requires none.
func Despawned() Filter {
	return filterOf(func(q *query) subset { return q.lossesOf(nil) })
}

const (
	// A loss is recent for this many ticks, as far as a scheduler takes a query's position back.
	recentTicks = 256
	// Of the recent losses that every query has seen, this many are kept.
	mostSeenLosses = 1 << 16
	// Of the older ones that some query has yet to see, this many are kept.
	mostOldLosses = 1 << 20
)

// lossLogs is attached to a group. It has a log for each component that a query has asked about, and under nil that of deaths.
type lossLogs map[*store.Component]*lossLog

type lossLog struct {
	group   *store.Group
	entries []loss // by stamp
	trimAt  int
	epoch   store.Stamp // the shared handles of earlier entries belong to another epoch
	readers []weak.Pointer[query]
}

type loss struct {
	entity entity.ID
	stamp  store.Stamp
	tick   uint64
}

// lossesOf has the query follow the losses of c, or with nil the deaths.
func (q *query) lossesOf(c *store.Component) *losses {
	g := q.group
	logs, fresh := store.Attached[lossLogs](g)
	if fresh {
		*logs = lossLogs{}
	}
	log := (*logs)[c]
	if log == nil {
		log = &lossLog{group: g}
		(*logs)[c] = log
		g.Enlist(g.WatchersOf(c, nil), log)
		store.Follow(g, log, (*lossLog).jumped)
	}
	if len(log.readers) == cap(log.readers) {
		log.dropDeadReaders()
	}
	log.readers = append(log.readers, weak.Make(q))
	q.lost = append(q.lost, c)
	return &losses{q: q, log: log, component: c, from: g.Clock.Advance()}
}

// Observe hears of the changes to the log's component, or of births and deaths.
func (l *lossLog) Observe(change store.Change) {
	if change.Kind != store.Removed && change.Kind != store.Despawned {
		return
	}
	if len(l.entries) >= l.trimAt {
		l.trim()
	}
	l.entries = append(l.entries, loss{change.Entity, l.group.Clock.Now(), l.group.Tick})
}

func (l *lossLog) jumped(jump store.Jump) {
	if jump.NewEpoch {
		l.epoch = l.group.Clock.Advance()
	}
}

func (l *lossLog) dropDeadReaders() {
	l.readers = slices.DeleteFunc(l.readers, func(r weak.Pointer[query]) bool { return r.Value() == nil })
}

func (l *lossLog) trim() {
	seen := ^store.Stamp(0)
	for _, r := range l.readers {
		if q := r.Value(); q != nil {
			seen = min(seen, q.position)
		}
	}
	dropped := 0
	for _, entry := range l.entries {
		left, old := len(l.entries)-dropped, l.group.Tick-entry.tick > recentTicks
		spare := entry.stamp <= seen && (old || left > mostSeenLosses)
		if !spare && (!old || left <= mostOldLosses) {
			break
		}
		dropped++
	}
	l.entries = slices.Delete(l.entries, 0, dropped)
	l.trimAt = 2*len(l.entries) + 256
}

func (l *lossLog) after(position store.Stamp) []loss {
	return l.entries[sort.Search(len(l.entries), func(i int) bool { return l.entries[i].stamp > position }):]
}

// losses is one query's view of a log.
type losses struct {
	q         *query
	log       *lossLog
	component *store.Component // nil for deaths
	from      store.Stamp      // when the query was made

	// latest has the last loss of each entity between two positions. Only has needs it.
	latest      map[entity.ID]loss
	since, upTo store.Stamp
}

func (l *losses) appendTo(ids []entity.ID, since store.Stamp) []entity.ID {
	for _, entry := range l.log.after(max(since, l.from)) {
		if l.stands(entry) {
			ids = append(ids, entry.entity)
		}
	}
	return ids
}

func (l *losses) has(e entity.ID, since store.Stamp) bool {
	if l.latest == nil {
		l.latest = map[entity.ID]loss{}
	}
	since = max(since, l.from)
	if l.since != since {
		clear(l.latest)
		l.since, l.upTo = since, since
	}
	if fresh := l.log.after(l.upTo); len(fresh) > 0 {
		for _, entry := range fresh {
			l.latest[entry.entity] = entry
		}
		l.upTo = l.q.group.Clock.Advance()
	}
	entry, lost := l.latest[e]
	return lost && l.stands(entry)
}

// stands reports whether a loss has not been made good. One from another epoch says nothing of the
// entity that has the handle today, so only a query that asks about bare handles gets it.
func (l *losses) stands(entry loss) bool {
	e := entry.entity
	switch {
	case !l.q.group.Entities.Alive(e):
		return true
	case l.component == nil || l.component.Pointer(e) != nil:
		return false
	}
	return entry.stamp > l.log.epoch || e.IsLocal() || len(l.q.with)+len(l.q.choices) == 0
}
