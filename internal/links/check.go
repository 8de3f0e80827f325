package links

// A batch's values are reached by their position from the address of the first.

import (
	"fmt"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Check returns an error if the batch would give g a cycle that a relation forbids. With
// no batch it looks for one among the links that a save would hold. It only reads, and
// costs the links that the batch brings and those that they lead to.
func Check(g *store.Group, b *store.Batch) error { return check(g, b, b != nil && b.Wipe) }

// CheckAlone is Check among the batch's own links. It is for a group whose other links may be
// out of date, as under a budget, so that together they show a cycle that never was.
func CheckAlone(g *store.Group, b *store.Batch) error { return check(g, b, true) }

func check(g *store.Group, b *store.Batch, alone bool) error {
	for _, r := range registryOf(g).relations {
		if !r.acyclic {
			continue
		}
		after := outcome{Relation: r, alone: alone}
		if b == nil {
			after.takePresent()
		} else {
			after.take(b)
		}
		if err := after.findCycle(); err != nil {
			return err
		}
	}
	return nil
}

// outcome is a relation as it would be after a batch.
type outcome struct {
	*Relation
	alone   bool                         // the links that the group has do not count
	values  map[entity.ID]unsafe.Pointer // what the batch changes; nil for a loss
	sources []entity.ID                  // where a new cycle can start
}

func (o *outcome) takePresent() {
	for _, t := range o.component.World.Tables.Ordered {
		if o.component.In(t) != nil && !t.Local && !o.component.Transient {
			o.sources = append(o.sources, t.Entities...)
		}
	}
}

func (o *outcome) take(b *store.Batch) {
	c := o.component
	for _, rows := range b.Tables {
		for _, column := range rows.Columns {
			if column.Component == c {
				values := c.Allocate(len(rows.Entities))
				column.CopyTo(values, len(rows.Entities))
				o.gain(rows.Entities, values)
			}
		}
	}
	for _, change := range b.Columns {
		if change.Component == c {
			o.gain(change.Set, change.Values)
			o.lose(change.Removed)
		}
	}
	o.lose(b.Dead)
}

func (o *outcome) gain(entities []entity.ID, values unsafe.Pointer) {
	if o.values == nil {
		o.values = make(map[entity.ID]unsafe.Pointer, len(entities))
	}
	for i, e := range entities {
		if !e.IsZero() {
			o.values[e] = unsafe.Add(values, uintptr(i)*o.component.Size)
			o.sources = append(o.sources, e)
		}
	}
}

func (o *outcome) lose(entities []entity.ID) {
	if len(o.sources) == 0 {
		return
	}
	for _, e := range entities {
		if _, gained := o.values[e]; !gained {
			o.values[e] = nil
		}
	}
}

func (o *outcome) appendTargets(targets []entity.ID, source entity.ID) []entity.ID {
	value, changed := o.values[source]
	if !changed && !o.alone {
		value = o.component.Pointer(source)
	}
	for i := range o.link.Len(value) {
		targets = append(targets, o.link.Target(value, i))
	}
	return targets
}

func (o *outcome) findCycle() (err error) {
	walk := cycleWalk{next: o.appendTargets, closes: func(source, target entity.ID) {
		if err == nil {
			err = fmt.Errorf("the relation %q allows no cycle, and the link from %v to %v closes one", o.component.Name, source, target)
		}
	}}
	for _, source := range o.sources {
		walk.from(source)
	}
	return err
}
