package delta

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/store"
)

type viewRef = store.Ref[netseam.View]

// sight implements netseam.View.Sight.
func (v *View) sight(earlier *netseam.Sight) *netseam.Sight {
	v.lock.Lock()
	defer v.lock.Unlock()
	if v.seq == 0 {
		return nil
	}
	if earlier != nil && v.matches(earlier) {
		return earlier
	}
	made := &netseam.Sight{ShowsRest: v.base == shown, Pages: make([]netseam.Page, len(v.words))}
	for i, w := range v.words {
		made.Pages[i] = v.pageOf(w)
	}
	if len(v.access) > 0 {
		made.Hidden, made.OwnerOnly = map[reflect.Type]bool{}, map[reflect.Type]bool{}
	}
	for t, access := range v.access {
		made.Hidden[t], made.OwnerOnly[t] = access == Hidden, access == OwnerOnly
	}
	return made
}

func (v *View) matches(s *netseam.Sight) bool {
	for t, access := range v.access {
		if s.Hidden[t] != (access == Hidden) || s.OwnerOnly[t] != (access == OwnerOnly) {
			return false
		}
	}
	samePage := func(w viewWord, p netseam.Page) bool { return v.pageOf(w) == p }
	return s.ShowsRest == (v.base == shown) && len(s.Hidden) == len(v.access) && slices.EqualFunc(v.words, s.Pages, samePage)
}

func (v *View) pageOf(w viewWord) netseam.Page {
	page := netseam.Page{Number: w.page, Shown: w.levels[shown] | w.levels[owned], Owned: w.levels[owned]}
	if v.base == shown {
		page.Shown = ^w.levels[hidden]
	}
	return page
}
