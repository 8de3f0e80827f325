package member

import (
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
)

type definitionRef = store.Ref[store.Definition]

// Definition declares a component, resource or tag type under a stable name.
type Definition struct{ definitionRef }

// Option adjusts a definition.
type Option struct{ apply func(*store.Definition) }

// Define declares the component T. The name is what files and the wire call it.
// Unless T is [Transient], Define panics if some value of T would not survive
// saving exactly, and names the field.
func Define[T any](name string, opts ...Option) Definition {
	if err := store.CheckComponent(reflect.TypeFor[T]()); err != nil {
		panic(fmt.Sprintf("member: %v", err))
	}
	return define(store.AsComponent, reflect.TypeFor[T](), name, opts)
}

// DefineResource declares the resource T, so that it is saved and sent from the
// group and from every member that holds one. It panics as [Define] does.
func DefineResource[T any](name string, opts ...Option) Definition {
	return define(store.AsResource, reflect.TypeFor[T](), name, opts)
}

// DefineTag names the tag whose marker type is T.
func DefineTag[T any](name string, opts ...Option) Definition {
	return define(store.AsTag, reflect.TypeFor[T](), name, opts)
}

func define(role store.Role, t reflect.Type, name string, opts []Option) Definition {
	if name == "" || !utf8.ValidString(name) {
		panic(fmt.Sprintf("member: %v %v is named %q; give it a name of valid UTF-8 that is not empty", role, t, name))
	}
	d := &store.Definition{Role: role, Type: t, Name: name, Declared: true}
	for _, opt := range opts {
		opt.apply(d)
	}
	if role != store.AsTag && !d.Transient {
		var err error
		if d.Codec, err = codec.For(t); err != nil {
			panic(fmt.Sprintf("member: %v %q cannot be saved exactly: %v; change the type, or define it with member.Transient()", role, name, err))
		}
	}
	checkEvolution(d)
	return Definition{store.RefTo(d)}
}

// Transient marks a type that is never saved and never sent. It may hold anything.
func Transient() Option {
	return Option{func(d *store.Definition) { d.Transient = true }}
}

// Private marks a type that is saved but never sent.
func Private() Option {
	return Option{func(d *store.Definition) { d.Private = true }}
}

// Formerly gives the names under which old saves hold the type.
func Formerly(names ...string) Option {
	return Option{func(d *store.Definition) { d.Formerly = append(d.Formerly, names...) }}
}
