package member

import (
	"fmt"
	"reflect"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

// Variant declares the types that the interface I may hold. A field of type I is
// then saved, sent, rolled back, cloned and remapped like any other, in components,
// resources and events.
//
// The declaration holds for the whole process from here on, and replaces any earlier
// one for I. So it must come before the [Define] of a type that holds an I. Passing
// the result to Define makes sure of that, also among package-level variables.
func Variant[I any](cases ...VariantCase) Option {
	declared := &codec.Cases{Interface: reflect.TypeFor[I]()}
	for _, c := range cases {
		declared.List = append(declared.List, c.cases.List...)
		declared.Dropped = append(declared.Dropped, c.cases.Dropped...)
	}
	if err := declared.Check(); err != nil {
		panic(fmt.Sprintf("member: variant %v: %v", declared.Interface, err))
	}
	codec.Declare(declared)
	return Option{func(*store.Definition) { codec.Declare(declared) }}
}

// VariantCase is a [Case] or a [DropCase].
type VariantCase struct{ cases codec.Cases }

// Case lets a [Variant] hold a T, under the name that files and the wire call it. T and
// *T are different cases. It takes the options about old saves, as [Define] does:
// [Formerly], [FieldFormerly], [Default], [DropField], [Version] and [Migrate].
func Case[T any](name string, opts ...Option) VariantCase {
	d := &store.Definition{Type: reflect.TypeFor[T](), Name: name}
	for _, opt := range opts {
		opt.apply(d)
	}
	if d.Transient || d.Private || d.Grids != nil {
		panic(fmt.Sprintf("member: case %q cannot be transient, private or quantized; remove the option", name))
	}
	c := codec.Case{Name: name, Type: d.Type, Formerly: d.Formerly, Evolution: d.Evolution}
	return VariantCase{codec.Cases{List: []codec.Case{c}}}
}

// DropCase has old saves load nil where they hold a case that is gone.
func DropCase(names ...string) VariantCase { return VariantCase{codec.Cases{Dropped: names}} }
