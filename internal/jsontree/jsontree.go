// Package jsontree parses JSON into a tree that keeps the text of numbers, the
// order of members and the line of every value, so that a mistake in a file
// written by hand can be pointed out.
package jsontree

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrSyntax is wrapped by the errors of [Parse].
var ErrSyntax = errors.New("invalid JSON")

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

// Member returns the named member of an object, or nil.
func (v *Value) Member(name string) *Value {
	for _, item := range v.Items {
		if v.Kind == Object && item.Name == name {
			return item
		}
	}
	return nil
}

// Parse reads one document in UTF-8, or in UTF-16 with a byte-order mark, as
// Windows shells write it. An object may not have a name twice.
func Parse(data []byte) (*Value, error) {
	data, err := toUTF8(data)
	if err != nil {
		return nil, err
	}
	if !json.Valid(data) {
		var syntax *json.SyntaxError
		err, end := json.Unmarshal(data, new(json.RawMessage)), len(data)
		if errors.As(err, &syntax) {
			end = max(int(syntax.Offset)-1, 0)
		}
		return nil, syntaxError(data[:end], err)
	}
	p := parser{data: string(data), line: 1}
	return p.value(nil, "")
}

func syntaxError(before []byte, err error) error {
	lines := bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
	return &Error{Line: lines + 1, Err: fmt.Errorf("%w: %w", ErrSyntax, err)}
}

func toUTF8(data []byte) ([]byte, error) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && len(data)%2 == 0 && order.Uint16(data) == 0xfeff {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			data = []byte(string(utf16.Decode(units)))
		}
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return nil, syntaxError(data[:i], fmt.Errorf("the byte %#x is not UTF-8; save the file as UTF-8", data[i]))
		}
		i += size
	}
	return data, nil
}

// parser walks text that encoding/json has found valid, which also bounds its depth.
type parser struct {
	data      string
	pos, line int
}

// peek skips white space and separators.
func (p *parser) peek() byte {
	for ; ; p.pos++ {
		switch c := p.data[p.pos]; {
		case c == '\n' || c == '\r' && p.data[p.pos+1] != '\n':
			p.line++
		case c > ' ' && c != ',' && c != ':':
			return c
		}
	}
}

func (p *parser) value(parent *Value, name string) (*Value, error) {
	first := p.peek()
	v := &Value{Kind: Number, Line: p.line, Name: name, parent: parent}
	if parent != nil {
		parent.Items = append(parent.Items, v)
	}
	switch first {
	case '{':
		v.Kind = Object
		return v, p.items(v)
	case '[':
		v.Kind = Array
		return v, p.items(v)
	case '"':
		v.Kind, v.Text = String, p.text()
		return v, nil
	case 't', 'f':
		v.Kind = Bool
	case 'n':
		v.Kind = Null
	}
	start := p.pos
	for p.pos < len(p.data) && !strings.ContainsRune(" \t\r\n,]}", rune(p.data[p.pos])) {
		p.pos++
	}
	v.Text = p.data[start:p.pos]
	return v, nil
}

func (p *parser) items(v *Value) error {
	p.pos++
	seen := map[string]bool{}
	for p.peek() != '}' && p.peek() != ']' {
		var name string
		if v.Kind == Object {
			name = p.text()
		}
		item, err := p.value(v, name)
		if err != nil {
			return err
		}
		if v.Kind == Object {
			if seen[name] {
				return item.Fail(fmt.Errorf("%w: it is given twice", ErrSyntax))
			}
			seen[name] = true
		}
	}
	p.pos++
	return nil
}

func (p *parser) text() string {
	start, escaped := p.pos, false
	for p.pos++; p.data[p.pos] != '"'; p.pos++ {
		if p.data[p.pos] == '\\' {
			p.pos, escaped = p.pos+1, true
		}
	}
	p.pos++
	if !escaped {
		return p.data[start+1 : p.pos-1]
	}
	var text string
	_ = json.Unmarshal([]byte(p.data[start:p.pos]), &text) // known to be valid
	return text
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
