package inspect

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// lease is how long the inspector goes on recording after a log was last read.
const lease = 10 * time.Second

// borrowedLogs stand in for logs that the game has not started. Starting the
// game's own would cost it for good; these end when nobody reads them.
type borrowedLogs []*borrowedLog

type borrowedLog struct {
	world  *store.World // nil for the group
	record *store.Log
	ends   time.Time
}

func (logs *borrowedLogs) borrow(g *store.Group, w *store.World) *member.Log {
	i := slices.IndexFunc(*logs, func(b *borrowedLog) bool { return b.world == w })
	if i < 0 {
		i, *logs = len(*logs), append(*logs, &borrowedLog{world: w, record: store.NewLog(g, w)})
	}
	b := (*logs)[i]
	b.ends = time.Now().Add(lease)
	log := b.record.Public.(*member.Log)
	log.Start()
	log.Trim(log.Sequence() - min(log.Sequence(), maxLimit))
	return log
}

func (logs *borrowedLogs) expire(g *store.Group) {
	if len(*logs) == 0 {
		return
	}
	now := time.Now()
	*logs = slices.DeleteFunc(*logs, func(b *borrowedLog) bool {
		if now.Before(b.ends) {
			return false
		}
		g.Unobserve(b.record.Recorder)
		return true
	})
}

type logReply struct {
	Tick     uint64     `json:"tick"`
	Started  bool       `json:"started"` // by the game
	Sequence uint64     `json:"sequence"`
	Entries  []logEntry `json:"entries"`
}

type logEntry struct {
	Sequence uint64    `json:"sequence"`
	Tick     uint64    `json:"tick"`
	Phase    string    `json:"phase"`
	Change   string    `json:"change"`
	Entity   entity.ID `json:"entity"`
	Alive    bool      `json:"alive"`
	Name     string    `json:"name"`
}

func (l *live) readLog(r *request) (any, error) {
	limit, limitErr := r.number("limit", 200, maxLimit)
	w, worldErr := l.worldNamed(r.Get("world"))
	if err := cmp.Or(limitErr, worldErr); err != nil {
		return nil, err
	}
	log := l.public.Log()
	if w != nil {
		log = w.Public.(*member.World).Log()
	}
	reply := logReply{Tick: l.group.Tick, Started: log.Started(), Entries: []logEntry{}}
	if !reply.Started {
		log = l.logs.borrow(l.group, w)
	}
	reply.Sequence = log.Sequence()
	entries, _ := log.Since(reply.Sequence - min(reply.Sequence, uint64(limit)))
	for _, e := range entries {
		reply.Entries = append(reply.Entries,
			logEntry{e.Sequence, e.Tick, e.Phase, e.Change.String(), e.Entity, l.public.Alive(e.Entity), e.Name})
	}
	return reply, nil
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
