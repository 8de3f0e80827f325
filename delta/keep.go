package delta

import "github.com/orrery/orrery/entity"

// Keep is [View.Own] that lasts until [View.Release] or e's death, whatever else
// the view is told meanwhile. It suits a player's own entities in a view that
// ShowOnly fills anew each tick. It returns false if e is dead or local.
func (v *View) Keep(e entity.ID) bool {
	v.lock.Lock()
	defer v.lock.Unlock()
	if !v.canHold(e) {
		return false
	}
	if _, ok := v.kept[e]; !ok {
		before := v.asked(e)
		v.request(e, owned, false)
		if v.kept == nil {
			v.kept = map[entity.ID]level{}
		}
		v.kept[e] = before
	}
	return true
}

// Release ends [View.Keep], and leaves e as the other calls would have left it. It
// returns false if e was not kept.
func (v *View) Release(e entity.ID) bool {
	v.lock.Lock()
	defer v.lock.Unlock()
	if !v.canHold(e) {
		return false
	}
	l, ok := v.kept[e]
	if ok {
		delete(v.kept, e)
		v.request(e, l, false)
	}
	return ok
}
