package store

import (
	"slices"
	"sync"
	"weak"
)

// caches finds what Compact should empty, without keeping any of it alive.
type caches struct {
	adding  sync.Mutex
	list    []func(empty bool) (alive bool)
	pruneAt int
}

// AddCache has Compact call empty(owner) for as long as something else keeps
// owner alive. Readers may call it.
func AddCache[T any](g *Group, owner *T, empty func(*T)) {
	c, ref := &g.caches, weak.Make(owner)
	c.adding.Lock()
	defer c.adding.Unlock()
	if len(c.list) >= c.pruneAt {
		c.visit(false)
	}
	c.list = append(c.list, func(emptying bool) bool {
		owner := ref.Value()
		if owner != nil && emptying {
			empty(owner)
		}
		return owner != nil
	})
}

// EmptyCaches empties everything given to AddCache.
func (g *Group) EmptyCaches() { g.caches.visit(true) }

func (c *caches) visit(empty bool) {
	c.list = slices.DeleteFunc(c.list, func(cache func(bool) bool) bool { return !cache(empty) })
	c.pruneAt = 2*len(c.list) + 16
}
