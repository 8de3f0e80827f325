package codec

import (
	"fmt"
	"reflect"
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
	first      *Codec // what the data is decoded into, before any migration
	plan       *plan  // nil if old is the shape of first
	migrations []Migration
}

// Upgrade matches the saved shape against the type of c, which ev must have
// passed [Evolution.Check] for. The error names a field that would be lost.
func (c *Codec) Upgrade(old *Shape, version uint64, ev *Evolution) (*Upgrade, error) {
	if version > ev.Version {
		return nil, Problemf(ErrVersion, "saved at version %d, but this program has version %d", version, ev.Version)
	}
	u := &Upgrade{old: old, first: c, migrations: ev.chain(version)}
	p := planner{ev: ev, plans: map[planKey]*plan{}}
	var err error
	if len(u.migrations) > 0 {
		p.ev = ev.within(u.migrations[0].Old)
		if u.first, err = For(u.migrations[0].Old); err != nil {
			return nil, err
		}
	}
	if !old.Equal(u.first.Shape()) {
		if u.plan, err = p.plan(old, u.first.root, ""); err != nil {
			return nil, err
		}
	}
	u.Changes = p.changes
	if len(u.migrations) > 0 {
		u.Changes = append(u.Changes, Change{Migrated, "", strconv.FormatUint(version, 10), strconv.FormatUint(ev.Version, 10)})
	}
	return u, nil
}

// Direct reports whether the data is already of the codec's shape and meaning.
func (u *Upgrade) Direct() bool { return u.plan == nil && u.migrations == nil }

// ReadColumn is [Codec.ReadColumn] for a column of the saved shape. The n
// values at p must be zero.
func (u *Upgrade) ReadColumn(r *wire.Reader, p unsafe.Pointer, n, depth int) error {
	if u.Direct() {
		return u.first.ReadColumnWithin(r, p, n, depth, u.Allowance)
	}
	size := u.first.Size()
	if len(u.migrations) > 0 {
		size = u.migrations[len(u.migrations)-1].New.Size()
	}
	return u.old.Rows(r, n, func(row int, value []byte) error {
		return u.Decode(value, unsafe.Add(p, uintptr(row)*size), depth)
	})
}

// Decode reads one value of the saved shape into *p, which must be zero.
func (u *Upgrade) Decode(data []byte, p unsafe.Pointer, depth int) error {
	current := p
	if len(u.migrations) > 0 {
		current = u.first.root.allocate()
	}
	d := newExactDecoder(wire.NewReader(data), u.Allowance)
	if u.plan != nil {
		d.exact = false
		if d.allowance == nil {
			d.allowance = new(Allowance(defaultAllowance))
		}
	}
	if err := d.value(u.first.root, u.plan, current, depth); err != nil {
		return err
	}
	for i, m := range u.migrations {
		next := p
		if i < len(u.migrations)-1 {
			next = reflect.New(m.New).UnsafePointer()
		}
		if err := m.Convert(next, current); err != nil {
			return fmt.Errorf("%w from version %d: %w", ErrMigration, m.From, err)
		}
		current = next
	}
	return d.r.End()
}
