package inspect

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

type logReply struct {
	Tick     uint64     `json:"tick"`
	Started  bool       `json:"started"` // by the game
	Since    uint64     `json:"since"`   // earlier ticks may lack entries
	Sequence uint64     `json:"sequence"`
	Total    int        `json:"total"` // entries that match
	Entries  []logEntry `json:"entries"`
}

type logEntry struct {
	Sequence uint64    `json:"sequence"`
	Tick     uint64    `json:"tick"`
	Phase    string    `json:"phase"`
	System   string    `json:"system,omitempty"`
	World    string    `json:"world,omitempty"`
	Change   string    `json:"change"`
	Entity   entity.ID `json:"entity"`
	Alive    bool      `json:"alive"`
	Name     string    `json:"name"`
}

// readLog gives the latest entries that match, oldest first. The offset counts back from the end.
func (l *live) readLog(r *request) (any, error) {
	page, windowErr := r.window(200)
	matches, filterErr := logFilter(r)
	w, worldErr := l.worldNamed(r.Get("world"))
	all, allErr := r.flag("all")
	if err := cmp.Or(windowErr, filterErr, worldErr, allErr); err != nil {
		return nil, err
	}
	if all && w != nil {
		return nil, refuse(http.StatusBadRequest, "give world or all, not both")
	}
	reply, newestFirst := l.openLog(w, all)
	for e := range newestFirst {
		if !matches(e.Entry) {
			continue
		}
		if reply.Total >= page.offset && len(reply.Entries) < page.limit {
			reply.Entries = append(reply.Entries, l.describeEntry(e))
		}
		reply.Total++
	}
	slices.Reverse(reply.Entries)
	return reply, nil
}

func logFilter(r *request) (func(member.Entry) bool, error) {
	named, err := r.optionalHandle("entity")
	if err != nil {
		return nil, err
	}
	oneTick := r.Has("tick")
	tick, err := strconv.ParseUint(r.Get("tick"), 10, 64)
	if oneTick && err != nil {
		return nil, refuse(http.StatusBadRequest, "tick is %.40q; give a whole number", r.Get("tick"))
	}
	return func(e member.Entry) bool {
		return (named.IsZero() || e.Entity == named) && (!oneTick || e.Tick == tick)
	}, nil
}

// openLog returns a reply with no entries yet, and the entries from the newest back: those
// of the game's own log if it has started that, and else of the diary.
func (l *live) openLog(w *store.World, all bool) (logReply, iter.Seq[diaryEntry]) {
	reply := logReply{Tick: l.group.Tick, Entries: []logEntry{}}
	log := l.public.Log()
	if w != nil {
		log = w.Public.(*member.World).Log()
	}
	if log.Started() && !all {
		entries, complete := log.Since(0)
		reply.Started, reply.Sequence = true, log.Sequence()
		if !complete && len(entries) > 0 {
			reply.Since = entries[0].Tick + 1
		}
		return reply, func(yield func(diaryEntry) bool) {
			for _, e := range slices.Backward(entries) {
				if !yield(diaryEntry{Entry: e, world: w}) {
					return
				}
			}
		}
	}

	d := &l.tracer.diary
	d.renew()
	reply.Since, reply.Sequence = d.since, d.sequences[w]
	if all {
		reply.Sequence = d.sequence
	}
	return reply, func(yield func(diaryEntry) bool) {
		for _, e := range slices.Backward(d.entries) {
			if !all {
				e.Sequence = e.ofItsWorld
			}
			if (all || e.world == w) && !yield(e) {
				return
			}
		}
	}
}

func (l *live) describeEntry(e diaryEntry) logEntry {
	entry := logEntry{
		Sequence: e.Sequence, Tick: e.Tick, Phase: e.Phase, System: e.system,
		Change: e.Change.String(), Entity: e.Entity, Alive: l.public.Alive(e.Entity), Name: e.Name,
	}
	if e.world != nil {
		entry.World = e.world.Name
	}
	return entry
}

// worldNamed returns nil for "", which stands for the group.
func (l *live) worldNamed(name string) (*store.World, error) {
	if name == "" {
		return nil, nil
	}
	for _, w := range l.group.Worlds {
		if w.Name == name {
			return w, nil
		}
	}
	return nil, refuse(http.StatusNotFound, "there is no world %.80q", name)
}
