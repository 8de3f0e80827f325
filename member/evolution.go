package member

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// FieldFormerly gives the names under which old saves hold a field.
//
// Here and in [Default] and [DropField], a field inside another is written
// "Stats.Max". The path passes through slices, arrays, maps and pointers, as in
// "Items.Count", and uses today's names. A former name is a bare one.
func FieldFormerly(field string, names ...string) Option {
	return Option{func(d *store.Definition) {
		for _, name := range names {
			d.Evolution.Renames = append(d.Evolution.Renames, codec.Rename{Path: field, Former: name})
		}
	}}
}

// Default gives the value, in place of zero, of a field that old saves lack.
// A number may be of any type, if the field holds it.
func Default[V any](field string, value V) Option {
	return Option{func(d *store.Definition) {
		d.Evolution.Defaults = append(d.Evolution.Defaults, codec.Default{Path: field, Value: reflect.ValueOf(&value).Elem()})
	}}
}

// DropField lets old saves load without fields that the type no longer has.
func DropField(fields ...string) Option {
	return Option{func(d *store.Definition) { d.Evolution.Dropped = append(d.Evolution.Dropped, fields...) }}
}

// Version numbers the present form of a type, which saves record. It is 0 until
// the first [Migrate]. A save of a higher version does not load.
func Version(n uint32) Option {
	return Option{func(d *store.Definition) { d.Evolution.Version = uint64(n) }}
}

// Migrate converts values that were saved at version from, or at an earlier one
// with no migration of its own. They are loaded into Old, by the names of its
// fields. New is the defined type, or the Old of a later migration. An error
// fails the load. The definition needs a higher [Version].
func Migrate[Old, New any](from uint32, convert func(Old) (New, error)) Option {
	m := codec.Migration{
		From: uint64(from), Old: reflect.TypeFor[Old](), New: reflect.TypeFor[New](),
		Convert: func(dst, src unsafe.Pointer) (err error) {
			*(*New)(dst), err = convert(*(*Old)(src))
			return err
		},
	}
	return Option{func(d *store.Definition) { d.Evolution.Migrations = append(d.Evolution.Migrations, m) }}
}

// checkEvolution panics if an option of this file cannot apply to d.
func checkEvolution(d *store.Definition) {
	switch {
	case d.Codec != nil:
		if err := d.Evolution.Check(d.Codec); err != nil {
			panic(fmt.Sprintf("member: %v %q: %v", d.Role, d.Name, err))
		}
	case !reflect.ValueOf(d.Evolution).IsZero():
		panic(fmt.Sprintf("member: %v %q has no saved fields; remove the options about fields and versions", d.Role, d.Name))
	}
}
