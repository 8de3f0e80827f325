package codec

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Evolution says how data saved from earlier forms of a type loads into the
// present one. The zero value has no rules. A path names fields of the present
// type, joined by dots, and passes through slices, arrays, maps and pointers.
type Evolution struct {
	Version    uint64
	Renames    []Rename
	Defaults   []Default
	Dropped    []string // paths whose last name is gone
	Migrations []Migration
}

// Rename says that the field at Path was once called Former.
type Rename struct{ Path, Former string }

// Default is the value of the field at Path where the saved data lacks it.
type Default struct {
	Path  string
	Value reflect.Value
}

// Migration converts values saved at version From.
type Migration struct {
	From     uint64
	Old, New reflect.Type
	Convert  func(dst, src unsafe.Pointer) error // from *Old to *New
}

// Check returns an error if a rule cannot apply to the type of c, or one of a
// case in that type to the case.
func (ev *Evolution) Check(c *Codec) error { return cmp.Or(ev.check(c), c.checkCases()) }

func (ev *Evolution) check(c *Codec) error {
	for _, r := range ev.Renames {
		if _, err := c.root.fieldAt(r.Path); err != nil {
			return err
		}
	}
	for _, d := range ev.Defaults {
		f, err := c.root.fieldAt(d.Path)
		if err != nil {
			return err
		}
		if _, err := d.encodeFor(f.node, c.universe); err != nil {
			return fmt.Errorf("the default of field %s: %w", d.Path, err)
		}
	}
	for _, path := range ev.Dropped {
		if i := strings.LastIndexByte(path, '.'); i >= 0 {
			if _, err := c.root.fieldAt(path[:i]); err != nil {
				return err
			}
		}
	}
	return ev.checkMigrations(c)
}

func (ev *Evolution) checkMigrations(c *Codec) error {
	for i, m := range ev.Migrations {
		if m.From >= ev.Version {
			return fmt.Errorf("it migrates from version %d but is at version %d; raise it with member.Version", m.From, ev.Version)
		}
		if slices.ContainsFunc(ev.Migrations[:i], func(other Migration) bool { return other.From == m.From }) {
			return fmt.Errorf("it has two migrations from version %d", m.From)
		}
		if _, err := c.universe.codec(m.Old); err != nil {
			return fmt.Errorf("%v, the type of version %d: %w", m.Old, m.From, err)
		}
		if chain := ev.chain(m.From); chain[len(chain)-1].New != c.Type() {
			last := chain[len(chain)-1]
			return fmt.Errorf("the migration from version %d gives %v, which is not %v and which no later migration takes", last.From, last.New, c.Type())
		}
	}
	return nil
}

// chain returns the migrations that data of the given version goes through: the
// first one from that version or a later one, then each later one that takes
// what the one before gives.
func (ev *Evolution) chain(version uint64) chain {
	sorted := slices.SortedFunc(slices.Values(ev.Migrations), func(a, b Migration) int { return cmp.Compare(a.From, b.From) })
	var chain chain
	for _, m := range sorted {
		if m.From >= version && (chain == nil || m.Old == chain[len(chain)-1].New) {
			chain = append(chain, m)
		}
	}
	return chain
}

// within returns the renames, defaults and drops that also make sense for old,
// the type that a migration takes. Saves older than that type rely on them.
func (ev *Evolution) within(old *Codec) *Evolution {
	rules := &Evolution{Renames: ev.Renames, Dropped: ev.Dropped}
	for _, d := range ev.Defaults {
		if (&Evolution{Defaults: []Default{d}}).check(old) == nil {
			rules.Defaults = append(rules.Defaults, d)
		}
	}
	return rules
}

func (n *node) fieldAt(path string) (*field, error) {
	var f *field
	root := n.typ
	for name := range strings.SplitSeq(path, ".") {
		for hops := 0; n.elem != nil && hops < maxShapeDepth; hops++ {
			if n.key != nil && n.key.byName[name] != nil && n.elem.byName[name] == nil {
				n = n.key
				break
			}
			n = n.elem
		}
		f = n.byName[name]
		if f == nil || f.index >= len(n.fields) {
			return nil, Problemf(ErrUnknownField, "%v has no field %s", root, path)
		}
		n = f.node
	}
	return f, nil
}

// encodeFor returns the default as CBOR, having checked that n holds it. A
// constant such as 0.1 arrives as a float64 and is rounded as Go would round it.
func (d Default) encodeFor(n *node, u *universe) ([]byte, error) {
	value := d.Value
	if value.Kind() == reflect.Float64 && n.kind == Float32 && !reflect.Zero(n.typ).OverflowFloat(value.Float()) {
		value = value.Convert(n.typ)
	}
	if n.kind == Variant && value.Type().AssignableTo(n.typ) {
		value = value.Convert(n.typ)
	}
	c, err := u.codec(value.Type())
	if err != nil {
		return nil, err
	}
	p := c.root.allocate()
	c.root.at(p).Set(value)
	data, err := c.AppendShared(nil, p)
	if err != nil {
		return nil, err
	}
	return data, (&Codec{root: n}).Decode(data, n.allocate())
}
