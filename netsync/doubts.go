package netsync

import (
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// doubts has the voided handles that one client may still take for the old entities,
// since under a budget a later state need not tell it of them.
type doubts struct {
	all  map[entity.ID]*doubt
	open []entity.ID // of which the client has yet to acknowledge the news
	told []entity.ID // the others, oldest first
}

type doubt struct {
	after delta.Cursor // the first capture since the rewind
	since uint64       // the update from which every state has had the news, or zero
	open  bool
	told  time.Time
}

func (d *doubts) raise(e entity.ID, budget *delta.Budget) {
	if budget == nil {
		return
	}
	if d.all == nil {
		d.all = map[entity.ID]*doubt{}
	}
	if old := d.all[e]; old == nil || !old.open {
		d.open = append(d.open, e)
	}
	d.all[e] = &doubt{open: true}
	budget.Urge(e)
}

// review follows a state that the budget has just encoded. A doubt is kept for as
// long after the client was told as its events can lag.
func (d *doubts) review(budget *delta.Budget, sent sentState, lag time.Duration) {
	stillOpen := d.open[:0]
	for _, e := range d.open {
		doubt := d.all[e]
		if doubt.after.IsZero() {
			doubt.after = sent.captured
		}
		complete, delivered := store.Open(budget).CompleteFor(e), store.Open(budget).Delivered(e)
		if e.IsZero() { // it stands for all
			complete, delivered = budget.Complete(), budget.Complete()
		}
		if lacks(complete, doubt.after) {
			doubt.since = 0
		} else if doubt.since == 0 {
			doubt.since = sent.update
		}
		doubt.open = lacks(delivered, doubt.after)
		if doubt.open {
			stillOpen = append(stillOpen, e)
		} else {
			doubt.told, d.told = sent.at, append(d.told, e)
		}
	}
	d.open = stillOpen
	for ; len(d.told) > 0; d.told = d.told[1:] {
		if doubt := d.all[d.told[0]]; doubt != nil && !doubt.open {
			if sent.at.Sub(doubt.told) <= lag {
				break
			}
			delete(d.all, d.told[0])
		}
	}
}

// cover reports whether a client that had applied the state of an update may have meant the old e.
func (d *doubts) cover(e entity.ID, seen uint64) bool {
	doubt := d.all[e]
	return doubt != nil && (doubt.since == 0 || seen < doubt.since)
}
