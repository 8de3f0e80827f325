// Package jsontree holds JSON as a tree that keeps the text of numbers, the
// order of members and the line of every value, so that a mistake in a file
// written by hand can be pointed out. Package jsonfile parses it.
package jsontree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Kind is a JSON type.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "a boolean", "a number", "a string", "an array", "an object"}[k]
}

// Value is one JSON value.
type Value struct {
	Kind  Kind
	Line  int
	Name  string   // of an object's member
	Text  string   // of a string, a number or a boolean
	Items []*Value // of an array or an object

	parent *Value
}

// Error is a mistake at some place in a document.
type Error struct {
	Line int
	Path string
	Err  error
}

func (e *Error) Error() string {
	if e.Path == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("line %d: %s: %v", e.Line, e.Path, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// Fail returns err with the line and path of v.
func (v *Value) Fail(err error) error { return &Error{v.Line, v.path(), err} }

// path returns a path such as entities[3].components.health, cut short if it is very long.
func (v *Value) path() string {
	const longest = 200
	var path string
	for ; v.parent != nil && len(path) < longest; v = v.parent {
		if v.parent.Kind == Array {
			path = "[" + strconv.Itoa(slices.Index(v.parent.Items, v)) + "]" + path
		} else {
			path = fmt.Sprintf(".%.60s%s", v.Name, path)
		}
	}
	if v.parent != nil {
		return "..." + path
	}
	return strings.TrimPrefix(path, ".")
}

// Add appends an item to an array, or a member to an object, and returns it.
func (v *Value) Add(name string) *Value {
	item := &Value{Name: name, parent: v}
	v.Items = append(v.Items, item)
	return item
}

// Member returns the named member of an object, or nil.
func (v *Value) Member(name string) *Value {
	for _, item := range v.Items {
		if v.Kind == Object && item.Name == name {
			return item
		}
	}
	return nil
}

// AppendString appends s, which must be valid UTF-8, as a JSON string.
func AppendString(buf []byte, s string) []byte {
	buf = append(buf, '"')
	for _, c := range []byte(s) {
		switch {
		case c == '"' || c == '\\':
			buf = append(buf, '\\', c)
		case c == '\n':
			buf = append(buf, `\n`...)
		case c < ' ':
			buf = fmt.Appendf(buf, `\u%04x`, c)
		default:
			buf = append(buf, c)
		}
	}
	return append(buf, '"')
}

// Append appends v as compact JSON.
func (v *Value) Append(buf []byte) []byte {
	switch v.Kind {
	case String:
		return AppendString(buf, v.Text)
	case Array, Object:
		brackets := "[]"
		if v.Kind == Object {
			brackets = "{}"
		}
		buf = append(buf, brackets[0])
		for i, item := range v.Items {
			if i > 0 {
				buf = append(buf, ',')
			}
			if v.Kind == Object {
				buf = append(AppendString(buf, item.Name), ':')
			}
			buf = item.Append(buf)
		}
		return append(buf, brackets[1])
	}
	return append(buf, v.Text...)
}
