package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// Upgrade loads data that was saved under some shape and version into the type
// of a codec.
type Upgrade struct {
	// Changes lists how the saved data differs. It is empty if nothing does.
	Changes []Change
	// Allowance bounds what the values point to, in all. If it is nil, each
	// converted value may take 1 GiB.
	Allowance *Allowance

	old        *Shape
	codec      *Codec
	first      *node // what the data is decoded into, before any migration
	plan       *plan // nil if old is the shape of first
	migrations chain
}

// Upgrade matches the saved shape against the type of c, which ev must have
// passed [Evolution.Check] for. The error names a field that would be lost.
func (c *Codec) Upgrade(old *Shape, version uint64, ev *Evolution) (*Upgrade, error) {
	p := planner{universe: c.universe, plans: map[planKey]*plan{}}
	first, migrations, err := p.start(c.root, version, ev)
	if err != nil {
		return nil, err
	}
	u := &Upgrade{codec: c, old: old, first: first, migrations: migrations}
	if !old.Equal(first.shape) {
		if u.plan, err = p.plan(old, first, ""); err != nil {
			return nil, err
		}
	}
	u.Changes = slices.Concat(p.changes, migrations.change(version, ev))
	return u, nil
}

// start returns the migrations that lead from a saved version to n, and what the
// data is decoded into before them. It gives p the rules for that.
func (p *planner) start(n *node, version uint64, ev *Evolution) (*node, chain, error) {
	if version > ev.Version {
		return nil, nil, Problemf(ErrVersion, "saved at version %d, but this program has version %d", version, ev.Version)
	}
	migrations := ev.chain(version)
	if len(migrations) == 0 {
		p.ev = ev
		return n, nil, nil
	}
	first, err := p.universe.codec(migrations[0].Old)
	if err != nil {
		return nil, nil, err
	}
	p.ev = ev.within(first)
	return first.root, migrations, nil
}

// chain is migrations of which each takes what the one before gives.
type chain []Migration

func (c chain) change(version uint64, ev *Evolution) []Change {
	if len(c) == 0 {
		return nil
	}
	return []Change{{Migrated, "", strconv.FormatUint(version, 10), strconv.FormatUint(ev.Version, 10)}}
}

// run has decode fill a zero value of the oldest type, and converts that into *p.
func (c chain) run(p unsafe.Pointer, decode func(unsafe.Pointer) error) error {
	if len(c) == 0 {
		return decode(p)
	}
	last := c[len(c)-1]
	old := reflect.New(last.Old).UnsafePointer()
	if err := c[:len(c)-1].run(old, decode); err != nil {
		return err
	}
	if err := last.Convert(p, old); err != nil {
		return fmt.Errorf("%w from version %d: %w", ErrMigration, last.From, err)
	}
	return nil
}

// Direct reports whether the data is already of the codec's shape and meaning.
func (u *Upgrade) Direct() bool { return u.plan == nil && u.migrations == nil }

// ReadColumn is [Codec.ReadColumnWithin] for a column of the saved shape. The n
// values at p must be zero.
func (u *Upgrade) ReadColumn(r *wire.Reader, p unsafe.Pointer, n, depth int) error {
	if u.Direct() {
		return u.codec.ReadColumnWithin(r, p, n, depth, u.Allowance)
	}
	if err := u.Allowance.Spend(n, uintptr(min(u.old.longNames(), mostLongNames))); err != nil {
		return err
	}
	return u.old.Rows(r, n, func(row int, value []byte) error {
		return u.Decode(value, u.codec.root.index(p, row), depth)
	})
}

// Decode reads one value of the saved shape into *p, which must be zero.
func (u *Upgrade) Decode(data []byte, p unsafe.Pointer, depth int) error {
	d := newExactDecoder(wire.NewReader(data), u.Allowance)
	if u.plan != nil {
		d.exact = false
		if d.allowance == nil {
			d.allowance = new(Allowance(defaultAllowance))
		}
	}
	err := u.migrations.run(p, func(first unsafe.Pointer) error { return d.value(u.first, u.plan, first, depth) })
	return cmp.Or(err, d.r.End())
}
