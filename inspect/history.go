package inspect

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

const (
	// keptChanges is for each name, so that a position which changes in every tick does not push out a rare hit.
	keptChanges = 2000
	mostPlots   = 16
	mostPoints  = 300
)

// change is one thing that happened to a watched entity.
type change struct {
	Sequence uint64 `json:"sequence"`
	Tick     uint64 `json:"tick"`
	Phase    string `json:"phase"`
	author
	Change     string        `json:"change"`
	Name       string        `json:"name"`
	Other      entity.ID     `json:"other,omitzero"` // whose link to the entity has come or gone
	Before     *value        `json:"before,omitempty"`
	After      *value        `json:"after,omitempty"`
	Fields     []fieldChange `json:"fields,omitempty"`
	MoreFields bool          `json:"moreFields,omitempty"`

	epoch   uint64        // in which its handles mean something
	was, is reflect.Value // pointers to the whole values of a "set", while it is being recorded
}

func (c change) ofTag() bool { return c.Change == "tagged" || c.Change == "untagged" }

// kept returns the change without the whole values, which may be large.
func (c change) kept() change {
	c.was, c.is = reflect.Value{}, reflect.Value{}
	return c
}

// resolved returns a copy for a reply, which says which of its handles are alive.
func (c change) resolved(g *store.Group) change {
	sameEpoch := c.epoch == g.Timeline.Epoch()
	alive := func(e entity.ID) bool { return g.Entities.Alive(e) && (e.IsLocal() || sameEpoch) }
	for _, side := range []**value{&c.Before, &c.After} {
		if *side != nil {
			v := **side
			v.Links = maps.Clone(v.Links)
			v.resolveLinks(alive)
			*side = &v
		}
	}
	return c
}

// history is the latest changes of one entity.
type history struct {
	byName  map[string][]*change // oldest first
	total   int
	dropped int
}

func (h *history) add(c change) {
	if h.byName == nil {
		h.byName = map[string][]*change{}
	}
	list := h.byName[c.Name]
	if len(list) == keptChanges {
		list = list[1:]
		h.dropped++
	}
	h.byName[c.Name] = append(list, &c)
	h.total++
}

// newestFirst returns the changes of the names that are wanted.
func (h *history) newestFirst(wanted func(name string) bool) (changes []*change) {
	for name, list := range h.byName {
		if wanted(name) {
			changes = append(changes, list...)
		}
	}
	slices.SortFunc(changes, func(a, b *change) int { return cmp.Compare(b.Sequence, a.Sequence) })
	return changes
}

// plot is the course of one number.
type plot struct {
	Name   string       `json:"name"`
	Path   string       `json:"path"`
	Points [][2]float64 `json:"points"` // each a tick, and the value from then on
}

// plots returns the numbers that the latest changes have touched, each starting with the value that it had before.
func (h *history) plots(wanted func(name string) bool, since uint64) []plot {
	plots := []plot{}
	for _, name := range slices.Sorted(maps.Keys(h.byName)) {
		if wanted(name) {
			plots = append(plots, plotsOf(h.byName[name], since)...)
		}
	}
	return plots[:min(len(plots), mostPlots)]
}

func plotsOf(changes []*change, start uint64) (plots []plot) {
	if len(changes) > mostPoints {
		changes = changes[len(changes)-mostPoints:]
		start = changes[0].Tick
	}
	for _, c := range changes {
		if c.Change == "added" {
			start = c.Tick
		}
		for _, field := range c.Fields {
			before, beforeErr := strconv.ParseFloat(string(field.Before), 64)
			after, afterErr := strconv.ParseFloat(string(field.After), 64)
			i := slices.IndexFunc(plots, func(p plot) bool { return p.Path == field.Path })
			switch {
			case beforeErr != nil || afterErr != nil:
			case i >= 0:
				plots[i].Points = append(plots[i].Points, [2]float64{float64(c.Tick), after})
			case len(plots) < mostPlots:
				plots = append(plots, plot{c.Name, field.Path, [][2]float64{{float64(start), before}, {float64(c.Tick), after}}})
			}
		}
	}
	slices.SortFunc(plots, func(a, b plot) int { return cmp.Compare(a.Path, b.Path) })
	return plots
}
