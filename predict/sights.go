package predict

import (
	"slices"
	"sort"

	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
)

// sights is what one client's view has held lately, oldest first.
type sights []sample[*netseam.Sight]

// with adds what the client's view holds in the state of a tick, and drops what is over reach ticks old.
func (s sights) with(net *netsync.Server, client netsync.ClientID, tick, reach uint64) sights {
	s = slices.DeleteFunc(s, func(later sample[*netseam.Sight]) bool { return later.tick >= tick })
	var last *netseam.Sight
	if len(s) > 0 {
		last = s[len(s)-1].value
	}
	present := store.Open(net).Sight(uint64(client), last)
	if present == nil || present == last {
		return s
	}
	return extend(s, sample[*netseam.Sight]{tick: tick, value: present}, reach)
}

// at returns the sight at a moment, or the first if that is later, or nil if there is none.
func (s sights) at(moment float64) *netseam.Sight {
	if len(s) == 0 {
		return nil
	}
	next := sort.Search(len(s), func(i int) bool { return float64(s[i].tick) > moment })
	return s[max(next-1, 0)].value
}
