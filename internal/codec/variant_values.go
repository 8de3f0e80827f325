package codec

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// What each operation does with a variant that is not nil. As CBOR it is a map of
// one pair: the name of its case, and the value.

func (e *encoder) variant(n *node, p unsafe.Pointer, depth int) error {
	c, value, err := n.open(p)
	if err != nil {
		return err
	}
	e.buf = append(wire.AppendMap(e.buf, 1), c.key...)
	if err := cmp.Or(e.room.Spend(1, c.node.size), e.value(c.node, value, depth)); err != nil {
		return InField(c.Name, err)
	}
	return nil
}

// readCase reads up to the value of a variant.
func readCase(r *wire.Reader) (name []byte, err error) {
	if err := expect(r, wire.Map, Variant); err != nil {
		return nil, err
	}
	if pairs := r.Map(); pairs != 1 {
		return nil, cmp.Or(r.Err(), Mismatchf("a variant has one case, not %d", pairs))
	}
	return r.Text(), r.Err()
}

func (d *decoder) variant(n *node, pl *plan, p unsafe.Pointer, depth int) error {
	name, err := readCase(&d.r)
	if err != nil {
		return err
	}
	way := casePlan{home: n.variant.byName[string(name)]}
	if pl != nil {
		way = pl.cases[string(name)]
	}
	switch {
	case way.err != nil:
		return fmt.Errorf("case %.60q: %w", name, way.err)
	case way.dropped:
		d.r.Item()
		return d.r.Err()
	case way.home == nil:
		return Problemf(ErrUnknownCase, "%v has no case %.60q", n.typ, name)
	}
	if err := d.allowance.Spend(1, way.home.node.size); err != nil {
		return err
	}
	value := way.home.node.allocate()
	err = way.migrations.run(value, func(first unsafe.Pointer) error {
		return d.value(cmp.Or(way.first, way.home.node), way.plan, first, depth)
	})
	if err != nil {
		return InField(way.home.Name, err)
	}
	n.hold(p, way.home, value)
	return nil
}

func (c *checker) variant(s *Shape, depth int) error {
	name, err := readCase(&c.r)
	held := s.Field(string(name))
	if err != nil || held == nil {
		return cmp.Or(err, Problemf(ErrMalformed, "the case %.60q is not in the shape", name))
	}
	if err := c.value(held, depth); err != nil {
		return InField(string(name), err)
	}
	return nil
}

func (n *node) equalVariants(a, b unsafe.Pointer, depth int) bool {
	ours, a, _ := n.open(a)
	theirs, b, _ := n.open(b)
	return ours != nil && ours == theirs && ours.node.equal(a, b, depth)
}

func (d *detacher) variant(n *node, p unsafe.Pointer) {
	c, value, err := n.open(p)
	if err != nil {
		d.err = cmp.Or(d.err, err)
		return
	}
	if c.node.references { // else sharing is safe: what an interface holds cannot change
		fresh := c.node.allocate()
		c.node.assign(fresh, value)
		d.part(c.Name, c.node, fresh)
		n.hold(p, c, fresh)
	}
}

// variant writes only if a handle changes, so that a search for handles only reads.
func (m *remapper) variant(n *node, p unsafe.Pointer, depth int) error {
	c, value, _ := n.open(p)
	if c == nil || !c.node.handles { // a copy shares what is not declared
		return nil
	}
	fresh := c.node.allocate()
	c.node.assign(fresh, value)
	if err := m.value(c.node, fresh, depth); err != nil {
		return InField(c.Name, err)
	}
	if !bytes.Equal(bytesAt(fresh, c.node.size), bytesAt(value, c.node.size)) {
		n.hold(p, c, fresh)
	}
	return nil
}

// casePlan is the way from a saved case into a present one.
type casePlan struct {
	home       *caseNode
	dropped    bool
	first      *node // what the data is decoded into, if there are migrations
	plan       *plan
	migrations chain
	// err is reported when a value has the case. A shape also lists those that none has.
	err error
}

func (p *planner) variant(pl *plan, old *Shape, n *node, path string) {
	pl.cases = map[string]casePlan{}
	for _, saved := range old.Fields {
		way := casePlan{home: n.variant.byName[saved.Name], dropped: slices.Contains(n.variant.Dropped, saved.Name)}
		if way.dropped {
			p.changes = append(p.changes, Change{Action: Dropped, Path: joinPath(path, saved.Name)})
		}
		if way.home != nil {
			way.err = p.planCase(&way, saved, joinPath(path, way.home.Name))
		}
		pl.cases[saved.Name] = way
	}
}

// planCase goes by the rules of the case, whose paths start at the case.
func (p *planner) planCase(way *casePlan, saved Field, path string) (err error) {
	inner := planner{universe: p.universe, plans: p.plans}
	if saved.Name != way.home.Name {
		inner.changes = []Change{{Renamed, "", saved.Name, way.home.Name}}
	}
	if way.first, way.migrations, err = inner.start(way.home.node, saved.Version, &way.home.Evolution); err != nil {
		return err
	}
	way.plan, err = inner.plan(saved.Shape, way.first, "")
	for _, change := range append(inner.changes, way.migrations.change(saved.Version, &way.home.Evolution)...) {
		change.Path = joinPath(path, change.Path)
		p.changes = append(p.changes, change)
	}
	return err
}
