package inspect

// What the inspector must know about a Go type before it reads a value of it.

import (
	"encoding"
	"fmt"
	"reflect"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/codec"
)

var lockHolders, lockReachers, textHolders sync.Map // of reflect.Type to bool

func cached(answers *sync.Map, t reflect.Type, find func() bool) bool {
	if known, ok := answers.Load(t); ok {
		return known.(bool)
	}
	found := find()
	answers.Store(t, found)
	return found
}

// isPlainData tells the game's state from a file, a texture or a server, which
// are not the tick's to read.
func isPlainData(t reflect.Type) bool {
	_, err := codec.For(t)
	return err == nil && !hasLock(t)
}

// hasLock reports whether a value of type t embeds something from package sync or
// sync/atomic, which says that other goroutines use it.
func hasLock(t reflect.Type) bool {
	return cached(&lockHolders, t, func() bool {
		found := inSync(t) || t.Kind() == reflect.Array && hasLock(t.Elem())
		if t.Kind() == reflect.Struct {
			for field := range t.Fields() {
				found = found || hasLock(field.Type) || field.Type.Kind() == reflect.Pointer && inSync(field.Type.Elem())
			}
		}
		return found
	})
}

func inSync(t reflect.Type) bool { return t.PkgPath() == "sync" || t.PkgPath() == "sync/atomic" }

// reachesLock reports whether a deep copy of a value would read something that has a lock.
func reachesLock(t reflect.Type) bool {
	return cached(&lockReachers, t, func() bool { return mentions(t, hasLock) })
}

// mentions reports whether t, or a type that it is built from, matches. It does not go
// behind a pointer to something that has no codec, as a copy does not.
func mentions(t reflect.Type, matches func(reflect.Type) bool) bool {
	seen := map[reflect.Type]bool{}
	var visit func(t reflect.Type) bool
	visit = func(t reflect.Type) bool {
		if seen[t] || t == reflect.TypeFor[time.Time]() {
			return false
		}
		seen[t] = true
		if matches(t) {
			return true
		}
		switch t.Kind() {
		case reflect.Map:
			return visit(t.Key()) || visit(t.Elem())
		case reflect.Array, reflect.Slice:
			return visit(t.Elem())
		case reflect.Pointer:
			_, err := codec.For(t.Elem())
			return err == nil && visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if visit(field.Type) {
					return true
				}
			}
		}
		return false
	}
	return visit(t)
}

type textual interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// hasText reports whether values of t are best shown as their MarshalText: an address, a big
// number, a constant with a name. A struct that is saved by its fields is shown by them.
func hasText(t reflect.Type) bool {
	if t.PkgPath() == "" {
		return false
	}
	return cached(&textHolders, t, func() bool {
		if !reflect.PointerTo(t).Implements(reflect.TypeFor[textual]()) || !isPlainData(t) {
			return false
		}
		coder, _ := codec.For(t)
		return t.Kind() != reflect.Struct || coder.Shape().Kind.Own()
	})
}

// textOf takes an addressable duration, or value of a type that hasText.
func textOf(v reflect.Value) (text string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // such as a constant beyond the table of names
			err = fmt.Errorf("MarshalText panicked: %v", cause)
		}
	}()
	if d, isDuration := v.Addr().Interface().(*time.Duration); isDuration {
		return d.String(), nil
	}
	data, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
	return string(data), err
}
