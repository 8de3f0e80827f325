package level

// Values are made and read through raw addresses, each of one value of a codec's type.

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/snapshot"
)

// form is one part of a type, with the rules of its definition that apply there. A text
// has no shapes, so it is read by the form of the type that its version stands for.
type form struct {
	*codec.Shape
	goType reflect.Type
	path   string // the prefix that the rules about its fields have, such as "Items."
	// blank is the CBOR of what an empty text gives: zero, but for member.Default. A field
	// has none, as it takes its part of the struct's.
	blank     []byte
	key, elem *form
	fields    []fieldForm // parallel to Shape.Fields
	order     []int       // of the fields in CBOR
	dropped   []string
}

type fieldForm struct {
	*form
	formerly []string
}

// opaque reports whether package valuejson deals with all of a value.
func (f *form) opaque() bool {
	return f.elem == nil && f.Kind != codec.Struct && f.Kind != codec.Variant && f.Kind != codec.Handle
}

// split returns the CBOR of each field of a struct, in the order of Shape.Fields.
func (f *form) split(data []byte) [][]byte {
	r, parts := wire.NewReader(data), make([][]byte, len(f.fields))
	r.Map()
	for _, i := range f.order {
		r.Text()
		parts[i] = r.Item()
	}
	return parts
}

// dialect is how the values of a component, or of a variant's case, are written at some versions.
type dialect struct {
	*form
	today   *codec.Codec
	upgrade *codec.Upgrade
}

func (d *dialect) migrates() bool { return !d.upgrade.Direct() }

// current checks data against the Go type, and returns it as today's type has it.
func (d *dialect) current(data []byte, room *codec.Allowance) ([]byte, error) {
	if err := room.Spend(1, d.today.Size()); err != nil {
		return nil, err
	}
	value := reflect.New(d.today.Type()).UnsafePointer()
	d.upgrade.Allowance = room
	if err := d.upgrade.Decode(data, value, codec.DefaultDepth); err != nil || !d.migrates() {
		return data, err
	}
	return d.today.AppendShared(nil, value)
}

// dialects has those that one call has needed so far.
type dialects map[dialectKey]*dialect

type dialectKey struct {
	rules   *codec.Evolution
	version uint64 // the highest that the dialect serves
}

func (known dialects) get(t reflect.Type, rules *codec.Evolution, version uint64) (*dialect, error) {
	if version > rules.Version {
		return nil, codec.Problemf(snapshot.ErrNewer, "it is at version %d, and this program has version %d", version, rules.Version)
	}
	key, written := dialectKey{rules, rules.Version}, t
	for _, m := range rules.Migrations {
		if m.From >= version && m.From < key.version {
			key.version, written = m.From, m.Old
		}
	}
	if d := known[key]; d != nil {
		return d, nil
	}
	today, err := codec.For(t)
	if err != nil {
		return nil, err
	}
	first, err := codec.For(written)
	if err != nil {
		return nil, err
	}
	d, maker := &dialect{today: today}, formMaker{rules: rules}
	d.form = maker.whole(first.Shape(), written, "")
	if maker.err != nil {
		return nil, maker.err
	}
	if d.upgrade, err = today.Upgrade(first.Shape(), key.version, rules); err != nil {
		return nil, err
	}
	known[key] = d
	return d, nil
}

// versioned returns a name as a file has it.
func versioned(name string, version uint64) string {
	if base, _ := splitVersion(name); version == 0 && base == name {
		return name
	}
	return name + "@" + strconv.FormatUint(version, 10)
}

func splitVersion(text string) (name string, version uint64) {
	if at := strings.LastIndexByte(text, '@'); at >= 0 {
		if version, err := strconv.ParseUint(text[at+1:], 10, 32); err == nil {
			return text[:at], version
		}
	}
	return text, 0
}

// formMaker follows a shape and its Go type together.
type formMaker struct {
	rules     *codec.Evolution
	enclosing []*form
	err       error
}

// whole returns a form with a blank.
func (m *formMaker) whole(s *codec.Shape, t reflect.Type, path string) *form {
	f := m.part(s, t, path)
	if f.blank == nil && m.err == nil {
		f.blank, m.err = m.blank(t, f.path) // of a recursive type, that of its first place
	}
	return f
}

func (m *formMaker) part(s *codec.Shape, t reflect.Type, path string) *form {
	if i := slices.IndexFunc(m.enclosing, func(f *form) bool { return f.goType == t }); i >= 0 {
		return m.enclosing[i]
	}
	f := &form{Shape: s, goType: t, path: path}
	m.enclosing = append(m.enclosing, f)
	defer func() { m.enclosing = m.enclosing[:len(m.enclosing)-1] }()
	isComplex := t.Kind() == reflect.Complex64 || t.Kind() == reflect.Complex128
	if s.Elem != nil && !s.IsBytes() && !isComplex {
		f.elem = m.whole(s.Elem, t.Elem(), path)
	}
	if s.Kind == codec.Map {
		f.key = m.whole(s.Key, t.Key(), path)
	}
	if s.Kind == codec.Struct {
		m.structure(f, path)
	}
	return f
}

func (m *formMaker) structure(f *form, path string) {
	types := map[string]reflect.Type{}
	for field := range f.goType.Fields() {
		types[field.Name] = field.Type
	}
	f.order = f.SortedFields()
	for _, field := range f.Fields {
		made := fieldForm{form: m.part(field.Shape, types[field.Name], path+field.Name+".")}
		for _, rename := range m.rules.Renames {
			if rename.Path == path+field.Name {
				made.formerly = append(made.formerly, rename.Former)
			}
		}
		f.fields = append(f.fields, made)
	}
	for _, dropped := range m.rules.Dropped {
		if name, ok := strings.CutPrefix(dropped, path); ok {
			f.dropped = append(f.dropped, name)
		}
	}
}

// blank has the codec load a struct that was saved with no fields.
func (m *formMaker) blank(t reflect.Type, path string) ([]byte, error) {
	c, err := codec.For(t)
	if err != nil {
		return nil, err
	}
	var rules codec.Evolution
	for _, d := range m.rules.Defaults {
		inner, ok := strings.CutPrefix(d.Path, path)
		one := codec.Evolution{Defaults: []codec.Default{{Path: inner, Value: d.Value}}}
		if ok && one.Check(c) == nil {
			rules.Defaults = append(rules.Defaults, one.Defaults...)
		}
	}
	value := reflect.New(t).UnsafePointer()
	if c.Shape().Kind == codec.Struct && len(rules.Defaults) > 0 {
		u, err := c.Upgrade(&codec.Shape{Kind: codec.Struct}, 0, &rules)
		if err == nil {
			err = u.Decode(wire.AppendMap(nil, 0), value, codec.DefaultDepth)
		}
		if err != nil {
			return nil, err
		}
	}
	return c.Append(nil, value)
}
