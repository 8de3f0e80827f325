package jsontree

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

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
	err       error // of a string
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
		return v, p.err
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
			if p.err != nil {
				return p.err
			}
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
	raw := p.data[start:p.pos]
	_ = json.Unmarshal([]byte(raw), &text) // known to be valid, but half a pair becomes U+FFFD
	if strings.Count(text, "\ufffd") > strings.Count(raw, "\ufffd")+strings.Count(strings.ToLower(raw), `\ufffd`) {
		p.err = &Error{Line: p.line, Err: fmt.Errorf("%w: a string has half of a surrogate pair", ErrSyntax)}
	}
	return text
}
