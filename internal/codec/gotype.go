package codec

import (
	"reflect"
	"time"

	"github.com/orrery/orrery/entity"
)

var (
	handleType = reflect.TypeFor[entity.ID]()
	timeType   = reflect.TypeFor[time.Time]()
)

// builtIn recognises entity.ID, time.Time and types defined as one of them.
func builtIn(t reflect.Type) (Kind, bool) {
	switch {
	case t.Kind() != reflect.Struct:
		return 0, false
	case t.ConvertibleTo(handleType):
		return Handle, true
	}
	return Time, t.ConvertibleTo(timeType)
}

// comparedByAddress reports whether a key of type t has a pointer, or an interface
// that may hold one, which would be saved as what it points to.
func comparedByAddress(t reflect.Type) bool {
	if _, whole := builtIn(t); whole || marshalerFor(t) != nil {
		return false
	}
	if t.Kind() == reflect.Struct {
		for f := range t.Fields() {
			if comparedByAddress(f.Type) {
				return true
			}
		}
	}
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Interface || t.Kind() == reflect.Array && comparedByAddress(t.Elem())
}

func pointerFree(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() == 0 || pointerFree(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !pointerFree(f.Type) {
				return false
			}
		}
		return true
	}
	return t.Kind() <= reflect.Complex128
}

// mentions reports whether t, or any type that it is built from, matches.
func mentions(t reflect.Type, match func(reflect.Type) bool) bool {
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type) bool
	visit = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		if _, whole := builtIn(t); whole || match(t) {
			return match(t)
		}
		switch t.Kind() {
		case reflect.Map:
			return visit(t.Key()) || visit(t.Elem())
		case reflect.Array, reflect.Slice, reflect.Pointer:
			return visit(t.Elem())
		case reflect.Struct:
			for f := range t.Fields() {
				if visit(f.Type) {
					return true
				}
			}
		}
		return false
	}
	return visit(t)
}
