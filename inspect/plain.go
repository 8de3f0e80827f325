package inspect

// The exact form of a value is that of files. Its plain form differs where people write
// a thing otherwise:
//
//	                               exact                 plain
//	a time.Duration                1500000000            "1.5s"
//	bytes                          "AQIDBA=="            [1, 2, 3, 4]
//	a type with MarshalText        its own encoding      "10.0.0.1"
//	another type's own encoding    base64                its bytes, as text if they are

import (
	"encoding"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/valuejson"
)

// form says what a piece of exact JSON stands for.
type form struct {
	shape  *codec.Shape // nil where JSON has a layer of its own
	goType reflect.Type // nil in a file
	pair   *form        // the map whose [key, value] this is
}

// formOf takes a type that has a codec.
func formOf(t reflect.Type) form {
	coder, _ := codec.For(t)
	return form{shape: coder.Shape(), goType: t}.behindPointer()
}

// behindPointer passes a pointer that JSON does not show.
func (f form) behindPointer() form {
	for f.shape != nil && f.shape.Kind == codec.Pointer && !f.shape.Nests() {
		f = f.inner(f.shape.Elem, reflect.Type.Elem)
	}
	return f
}

func (f form) inner(shape *codec.Shape, goType func(reflect.Type) reflect.Type) form {
	if f.goType == nil || shape == nil || f.goType.Kind() == reflect.Complex64 || f.goType.Kind() == reflect.Complex128 {
		return form{shape: shape}
	}
	return form{shape: shape, goType: goType(f.goType)}
}

// of returns the form of an item of v, which has the form f.
func (f form) of(v, item *jsontree.Value) form {
	var its form
	switch s := f.shape; {
	case f.pair != nil && item == v.Items[0]:
		its = f.pair.inner(f.pair.shape.Key, reflect.Type.Key)
	case f.pair != nil:
		its = f.pair.inner(f.pair.shape.Elem, reflect.Type.Elem)
	case s == nil:
	case s.Kind == codec.Struct:
		its = f.inner(s.Field(item.Name), func(t reflect.Type) reflect.Type {
			field, _ := t.FieldByName(item.Name)
			return field.Type
		})
	case s.Kind == codec.Variant:
		its = f.inner(s.Field(item.Name), func(reflect.Type) reflect.Type { return s.Cases.Named(item.Name).Type })
	case s.Kind == codec.Map && v.Kind == jsontree.Array:
		its = form{pair: &f}
	default:
		its = f.inner(s.Elem, reflect.Type.Elem)
	}
	return its.behindPointer()
}

func (f form) isBytes() bool {
	return f.shape != nil && (f.shape.IsBytes() || f.shape.Kind == codec.OwnBinary || f.shape.Kind == codec.OwnCBOR)
}

func (f form) isText() bool {
	return f.goType != nil && (f.goType == reflect.TypeFor[time.Duration]() || hasText(f.goType))
}

// plain returns the plain form of exact JSON, or nil if it is the same.
func (f form) plain(exact []byte) json.RawMessage {
	if !f.mayDiffer() {
		return nil
	}
	tree, err := jsonfile.Parse(exact, nil)
	if err != nil || !f.toPlain(tree) {
		return nil
	}
	return tree.Append(nil)
}

var differing sync.Map // of reflect.Type to bool

// mayDiffer spares most values the work of toPlain.
func (f form) mayDiffer() bool {
	if f.goType == nil {
		return true
	}
	return cached(&differing, f.goType, func() bool {
		return mentions(f.goType, func(t reflect.Type) bool {
			coder, err := codec.For(t)
			return err != nil || t.Kind() == reflect.Interface || (form{shape: coder.Shape()}).isBytes() || (form{goType: t}).isText()
		})
	})
}

// toPlain reports whether it changed v.
func (f form) toPlain(v *jsontree.Value) (changed bool) {
	switch {
	case v.Kind == jsontree.Null:
		return false
	case f.isText() && f.spellText(v):
		return true
	case f.isBytes():
		data, err := base64.StdEncoding.DecodeString(v.Text)
		if err == nil && f.shape.Kind == codec.OwnBinary && isPrintable(data) {
			v.Text = string(data)
		} else {
			spellBytes(v)
		}
		return true
	}
	for _, item := range v.Items {
		changed = f.of(v, item).toPlain(item) || changed
	}
	return changed
}

func isPrintable(data []byte) bool {
	return utf8.Valid(data) && !strings.ContainsFunc(string(data), func(r rune) bool { return !unicode.IsPrint(r) })
}

func (f form) spellText(v *jsontree.Value) bool {
	coder, err := codec.For(f.goType)
	if err != nil {
		return false
	}
	reader, p := valuejson.Reader{AllowLocal: true}, reflect.New(f.goType)
	data, err := reader.Append(nil, coder.Shape(), v)
	if err != nil || coder.Decode(data, p.UnsafePointer()) != nil {
		return false
	}
	text, err := textOf(p.Elem())
	if err == nil {
		v.Kind, v.Text, v.Items = jsontree.String, text, nil
	}
	return err == nil
}

// spellBytes turns base64 into a list of numbers, which an edit takes as well.
func spellBytes(v *jsontree.Value) {
	data, err := base64.StdEncoding.DecodeString(v.Text)
	if v.Kind != jsontree.String || err != nil {
		return
	}
	v.Kind, v.Text = jsontree.Array, ""
	for _, b := range data {
		item := v.Add("")
		item.Kind, item.Text = jsontree.Number, strconv.Itoa(int(b))
	}
}

// fromPlain turns the plain form into the exact one.
func (f form) fromPlain(v *jsontree.Value) error {
	switch {
	case v.Kind == jsontree.Null:
	case f.isText() && v.Kind <= jsontree.String:
		if err := f.readText(v); err != nil {
			return v.Fail(err)
		}
		return nil
	case f.isBytes() && v.Kind == jsontree.String:
		v.Text = base64.StdEncoding.EncodeToString([]byte(v.Text))
	case f.isBytes() && v.Kind != jsontree.Array:
		return v.Fail(errors.New("bytes are written as a list of numbers, such as [1, 2, 3]"))
	}
	for _, item := range v.Items {
		if err := f.of(v, item).fromPlain(item); err != nil {
			return err
		}
	}
	return nil
}

func (f form) readText(v *jsontree.Value) (err error) {
	p := reflect.New(f.goType)
	if d, isDuration := p.Interface().(*time.Duration); isDuration {
		*d, err = time.ParseDuration(strings.ReplaceAll(v.Text, " ", ""))
	} else {
		err = p.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.Text))
	}
	if err != nil {
		return err
	}
	text, err := exactJSON(p)
	if err != nil {
		return err
	}
	exact, err := jsonfile.Parse(text, nil)
	if err == nil {
		v.Kind, v.Text, v.Items = exact.Kind, exact.Text, exact.Items
	}
	return err
}
