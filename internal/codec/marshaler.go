package codec

import (
	"bytes"
	"encoding"
	"fmt"
	"reflect"
	"unsafe"
)

// marshaler is a pair of methods by which a type encodes itself.
type marshaler struct {
	kind      Kind
	methods   reflect.Type
	suits     func(reflect.Type) bool // whether to prefer the methods to the fields
	marshal   func(v any) ([]byte, error)
	unmarshal func(v any, data []byte) error
}

type (
	cborPair interface {
		MarshalCBOR() ([]byte, error)
		UnmarshalCBOR([]byte) error
	}
	binaryPair interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	gobPair interface {
		GobEncode() ([]byte, error)
		GobDecode([]byte) error
	}
	textPair interface {
		encoding.TextMarshaler
		encoding.TextUnmarshaler
	}
)

func pair[I any](kind Kind, suits func(reflect.Type) bool, marshal func(I) ([]byte, error), unmarshal func(I, []byte) error) *marshaler {
	return &marshaler{
		kind: kind, methods: reflect.TypeFor[I](), suits: suits,
		marshal:   func(v any) ([]byte, error) { return marshal(v.(I)) },
		unmarshal: func(v any, data []byte) error { return unmarshal(v.(I), data) },
	}
}

// Text is meant for people and is often not exact, so it is the last resort.
var marshalers = []*marshaler{
	pair(OwnCBOR, always, cborPair.MarshalCBOR, cborPair.UnmarshalCBOR),
	pair(OwnBinary, always, binaryPair.MarshalBinary, binaryPair.UnmarshalBinary),
	pair(OwnBinary, opaque, gobPair.GobEncode, gobPair.GobDecode),
	pair(OwnText, beyondData, textPair.MarshalText, textPair.UnmarshalText),
}

// marshalerFor returns the methods that encode t, or nil to go by its fields.
// A type that holds handles always goes by its fields, because handles must be
// found to be checked and remapped.
func marshalerFor(t reflect.Type) *marshaler {
	for _, m := range marshalers {
		if reflect.PointerTo(t).Implements(m.methods) && !m.promotedIn(t) && m.suits(t) && !mentions(t, isHandle) {
			return m
		}
	}
	return nil
}

func isHandle(t reflect.Type) bool {
	kind, ok := builtIn(t)
	return ok && kind == Handle
}

// promotedIn reports whether t may have one of the methods from an embedded
// field, in which case it would leave out the other fields.
func (m *marshaler) promotedIn(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	for f := range t.Fields() {
		if f.Anonymous && (m.namedIn(f.Type) || m.namedIn(reflect.PointerTo(f.Type))) {
			return true
		}
	}
	return false
}

// namedIn reports whether t has a method with the name of one of the two. Each name
// is a constant, or the linker would keep every exported method in the program.
func (m *marshaler) namedIn(t reflect.Type) bool {
	found := func(_ reflect.Method, ok bool) bool { return ok }
	switch m.methods {
	case reflect.TypeFor[cborPair]():
		return found(t.MethodByName("MarshalCBOR")) || found(t.MethodByName("UnmarshalCBOR"))
	case reflect.TypeFor[binaryPair]():
		return found(t.MethodByName("MarshalBinary")) || found(t.MethodByName("UnmarshalBinary"))
	case reflect.TypeFor[gobPair]():
		return found(t.MethodByName("GobEncode")) || found(t.MethodByName("GobDecode"))
	}
	return found(t.MethodByName("MarshalText")) || found(t.MethodByName("UnmarshalText"))
}

func always(reflect.Type) bool { return true }

// opaque reports whether t hides its fields or holds more than data.
func opaque(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if !f.IsExported() {
				return true
			}
		}
	}
	return beyondData(t)
}

func beyondData(t reflect.Type) bool {
	return mentions(t, func(t reflect.Type) bool {
		k := t.Kind()
		return k == reflect.Interface || k == reflect.Func || k == reflect.Chan || k == reflect.UnsafePointer
	})
}

func (n *node) marshal(p unsafe.Pointer) ([]byte, error) {
	data, err := n.marshaler.marshal(reflect.NewAt(n.typ, p).Interface())
	if err != nil {
		return nil, fmt.Errorf("%w: %v: %w", ErrValue, n.typ, err)
	}
	return data, nil
}

// unmarshal hands the type a copy of data, in case it keeps it. Data on which
// the type panics is bad data like any other: it may come from a stranger.
func (n *node) unmarshal(p unsafe.Pointer, data []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v: its unmarshaler panicked: %v", ErrMismatch, n.typ, cause)
		}
	}()
	if err := n.marshaler.unmarshal(reflect.NewAt(n.typ, p).Interface(), bytes.Clone(data)); err != nil {
		return fmt.Errorf("%w: %v: %w", ErrMismatch, n.typ, err)
	}
	return nil
}
