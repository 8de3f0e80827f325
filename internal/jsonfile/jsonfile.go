// Package jsonfile parses JSON as people type it and editors save it: with
// comments and trailing commas, any line ending, in UTF-8 with or without a
// byte-order mark, or in UTF-16 with one.
//
// It is apart from package jsontree so that the core packages do not depend on
// its libraries.
package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"text/scanner"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
)

// MaxDepth is how many arrays and objects may enclose one another. It has room for
// a document around the deepest value, whose maps may each take two levels.
const MaxDepth = 2*codec.DefaultDepth + 100

// ErrSyntax is wrapped by the errors of [Parse] that are about the text.
var ErrSyntax = errors.New("invalid JSON")

// Parse reads one document. An object may not have a name twice. It spends the
// memory that it needs from room, which may be nil. The error is a [*jsontree.Error].
func Parse(data []byte, room *codec.Allowance) (*jsontree.Value, error) {
	text, err := Text(data)
	if err == nil {
		err = checkSize(text, room)
	}
	if err != nil {
		return nil, err
	}
	parsed, err := hujson.Parse(text)
	if err != nil {
		return nil, explain(err, text)
	}
	b := builder{text: text, line: 1}
	root := &jsontree.Value{}
	return root, b.fill(root, parsed)
}

// Text returns data as UTF-8 in which every line ends in "\n", the last one too: only
// that ends a comment. The error is a [*jsontree.Error].
func Text(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, syntaxf(1, "%v", err)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	return text, checkEncoding(text)
}

func syntaxf(line int, format string, args ...any) error {
	return &jsontree.Error{Line: line, Err: fmt.Errorf("%w: %s", ErrSyntax, fmt.Sprintf(format, args...))}
}

func checkEncoding(text []byte) error {
	line := 1
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == 0 || r == utf8.RuneError && size == 1 { // UTF-16 without its mark is half zeros
			return syntaxf(line, "the byte %#x is not UTF-8 text; save the file as UTF-8", text[0])
		}
		if r == '\n' {
			line++
		}
		text = text[size:]
	}
	return nil
}

// checkSize comes before hujson, which recurses and allocates without a limit. Go's
// scanner skips the same strings and comments, as far as the text is valid.
func checkSize(text []byte, room *codec.Allowance) error {
	const valueSize = 512 // in both trees
	var s scanner.Scanner
	s.Init(bytes.NewReader(text))
	s.Mode, s.Error = scanner.ScanStrings|scanner.ScanComments|scanner.SkipComments, func(*scanner.Scanner, string) {}
	depth := 0
	for token := s.Scan(); token != scanner.EOF; token = s.Scan() {
		switch token {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
			continue
		case ',':
		default:
			continue
		}
		if depth > MaxDepth {
			return syntaxf(s.Line, "it nests more than %d levels deep", MaxDepth)
		}
		if err := room.Spend(1, valueSize); err != nil {
			return &jsontree.Error{Line: s.Line, Err: err}
		}
	}
	return nil
}

// explain takes the line from the text of hujson's error, which has it nowhere else.
func explain(err error, text []byte) error {
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	line = min(line, bytes.Count(text, []byte("\n")))
	message := errors.Unwrap(err).Error()
	if strings.HasPrefix(message, "invalid character") && strings.ContainsAny(message, "“”„‘’") {
		message += `; write the straight quote " in its place`
	}
	return syntaxf(line, "%.200s", message)
}

// builder turns hujson's tree into ours, in the order of the text.
type builder struct {
	text         []byte
	offset, line int
}

func (b *builder) fill(v *jsontree.Value, from hujson.Value) (err error) {
	b.line += bytes.Count(b.text[b.offset:from.StartOffset], []byte("\n"))
	b.offset, v.Line = from.StartOffset, b.line
	switch from := from.Value.(type) {
	case hujson.Literal:
		v.Kind = literalKinds[from.Kind()]
		v.Text, err = b.unquote(from)
	case *hujson.Array:
		v.Kind = jsontree.Array
		for i := 0; i < len(from.Elements) && err == nil; i++ {
			err = b.fill(v.Add(""), from.Elements[i])
		}
	case *hujson.Object:
		v.Kind = jsontree.Object
		err = b.members(v, from.Members)
	}
	return err
}

var literalKinds = map[hujson.Kind]jsontree.Kind{
	'n': jsontree.Null, 't': jsontree.Bool, 'f': jsontree.Bool, '0': jsontree.Number, '"': jsontree.String,
}

func (b *builder) members(v *jsontree.Value, members []hujson.ObjectMember) error {
	seen := map[string]bool{}
	for _, member := range members {
		var name jsontree.Value
		if err := b.fill(&name, member.Name); err != nil {
			return err
		}
		item := v.Add(name.Text)
		if err := b.fill(item, member.Value); err != nil {
			return err
		}
		if seen[name.Text] {
			return item.Fail(fmt.Errorf("%w: it is given twice", ErrSyntax))
		}
		seen[name.Text] = true
	}
	return nil
}

// unquote refuses half of a surrogate pair, which would become U+FFFD in silence.
func (b *builder) unquote(literal hujson.Literal) (string, error) {
	text, raw := literal.String(), string(literal)
	if found := strings.Count(text, "\ufffd"); found > 0 && found > strings.Count(raw, "\ufffd")+strings.Count(strings.ToLower(raw), `\ufffd`) {
		return "", syntaxf(b.line, "a string has half of a surrogate pair")
	}
	return text, nil
}
