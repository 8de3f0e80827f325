package level

// A value of a relation is decoded at a raw address, where store.Link reads its targets.

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// graph is the targets of each source, in one relation.
type graph map[entity.ID][]entity.ID

// targetsIn returns those of a relation's value, which has been decoded before.
func targetsIn(c *store.Component, data []byte) []entity.ID {
	link, value := store.LinkOf(c.Type), c.Allocate(1)
	if c.Codec.Decode(data, value) != nil {
		return nil
	}
	targets := make([]entity.ID, link.Len(value))
	for i := range targets {
		targets[i] = link.Target(value, i)
	}
	return slices.DeleteFunc(targets, entity.ID.IsZero)
}

func (b *builder) noteLinks(e entity.ID, c content) {
	for component, data := range c.values {
		if component.Link == nil && component != b.types.childOf {
			continue
		}
		if b.graphs[component] == nil {
			b.graphs[component] = graph{}
		}
		b.graphs[component][e] = targetsIn(component, data)
	}
}

// checkLinks holds the level to the rules of its relations. An import would refuse
// what breaks them without a line, or mend it in silence.
func (b *builder) checkLinks() error {
	for _, c := range slices.SortedFunc(maps.Keys(b.graphs), byName) {
		sources := slices.SortedFunc(maps.Keys(b.graphs[c]), entity.Compare)
		if err := b.checkTargets(c, sources); err != nil {
			return err
		}
		if !links.ForbidsCycles(b.types.group, c) {
			continue
		}
		if source, target := links.FindCycle(sources, b.graphs[c]); !source.IsZero() {
			return b.failLink(source, c, "the relation allows no cycle, and the link from %q to %q closes one", b.nameOf(source), b.nameOf(target))
		}
	}
	return nil
}

func (b *builder) checkTargets(c *store.Component, sources []entity.ID) error {
	pairs := c.Link != nil && c.Link.Symmetric && !c.Link.Many
	partners := map[entity.ID]entity.ID{}
	for _, source := range sources {
		targets := slices.SortedFunc(slices.Values(b.graphs[c][source]), entity.Compare)
		for i := 1; i < len(targets); i++ {
			if targets[i] == targets[i-1] {
				return b.failLink(source, c, "it links to %q twice", b.nameOf(targets[i]))
			}
		}
		if !pairs || len(targets) == 0 {
			continue
		}
		for _, ends := range [...][2]entity.ID{{source, targets[0]}, {targets[0], source}} {
			if other, taken := partners[ends[0]]; taken && other != ends[1] {
				return b.failLink(source, c, "%q can have one partner, and would have %q and %q", b.nameOf(ends[0]), b.nameOf(other), b.nameOf(ends[1]))
			}
			partners[ends[0]] = ends[1]
		}
	}
	return nil
}

func (b *builder) nameOf(e entity.ID) string {
	if id, outside := b.outside[e]; outside {
		return "#" + string(id)
	}
	return b.names[e.Index()]
}

// failLink returns an error at the last place that sets a component which the source has.
func (b *builder) failLink(source entity.ID, c *store.Component, format string, args ...any) (err error) {
	for _, y := range b.drafts[b.nameOf(source)].layers {
		if i := slices.IndexFunc(y.settings, func(s setting) bool { return s.component == c }); i >= 0 {
			err = inFile(y.file, failf(y.settings[i].value, format, args...))
		}
	}
	return err
}

// link is one link of a relation, between a describer's handles.
type link struct {
	component      *store.Component
	source, target entity.ID
}

// notePrefabLinks remembers the symmetric links that a prefab gives an entity.
func (d *describer) notePrefabLinks(name string, base content) {
	for c, data := range base.values {
		if c.Link == nil || !c.Link.Symmetric {
			continue
		}
		for _, target := range targetsIn(c, data) {
			d.prefabLinks[link{c, d.handleFor(name), target}] = true
		}
	}
}

// dropTwins takes from a copied value the links that are only the other ends of a prefab's,
// which would else be written as overrides. It reports whether that leaves nothing to write.
func (d *describer) dropTwins(c *store.Component, source entity.ID, value unsafe.Pointer) (emptied bool) {
	isTwin := func(i int) bool {
		target := c.Link.Target(value, i)
		return d.prefabLinks[link{c, target, source}] && !d.prefabLinks[link{c, source, target}]
	}
	if !c.Link.Many {
		return isTwin(0)
	}
	all, kept := reflect.NewAt(c.Type, value).Elem(), 0
	had := all.Len()
	for i := range had {
		if !isTwin(i) {
			all.Index(kept).Set(all.Index(i))
			kept++
		}
	}
	all.SetLen(kept)
	return had > 0 && kept == 0
}
