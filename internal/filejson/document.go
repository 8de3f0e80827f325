package filejson

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// ErrDocument marks JSON that is well formed but describes no snapshot.
var ErrDocument = errors.New("not a valid snapshot")

// document reads the parts of parsed JSON. Its first error sticks, and an
// absent (nil) part reads as zero.
type document struct {
	values valuejson.Reader
	err    error
}

func (d *document) fail(at *jsontree.Value, err error) {
	if d.err == nil && err != nil {
		d.err = at.Fail(err)
	}
}

func (d *document) failf(at *jsontree.Value, format string, args ...any) {
	d.fail(at, fmt.Errorf("%w: %s", ErrDocument, fmt.Sprintf(format, args...)))
}

func (d *document) items(v *jsontree.Value, kind jsontree.Kind) []*jsontree.Value {
	if v == nil || v.Kind == jsontree.Null || d.err != nil {
		return nil
	}
	if v.Kind != kind {
		d.failf(v, "found %v in place of %v", v.Kind, kind)
		return nil
	}
	return v.Items
}

// members returns the members of an object, which may have only the given
// names. Those that end in "!" are required.
func (d *document) members(v *jsontree.Value, names ...string) map[string]*jsontree.Value {
	found := map[string]*jsontree.Value{}
	for _, member := range d.items(v, jsontree.Object) {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.TrimSuffix(name, "!") == member.Name }) {
			d.failf(member, "unknown key; the keys here are %s", strings.ReplaceAll(strings.Join(names, ", "), "!", ""))
		}
		found[member.Name] = member
	}
	for _, name := range names {
		if name, required := strings.CutSuffix(name, "!"); required && found[name] == nil {
			d.failf(v, "%q is missing", name)
		}
	}
	return found
}

func (d *document) value(s *codec.Shape, v *jsontree.Value) (data []byte) {
	if v != nil && d.err == nil {
		data, d.err = d.values.Append(nil, s, v)
	}
	return data
}

func (d *document) read(s *codec.Shape, v *jsontree.Value) *wire.Reader {
	r := wire.NewReader(d.value(s, v))
	return &r
}

func (d *document) flag(v *jsontree.Value) bool     { return d.read(boolShape, v).Bool() }
func (d *document) number(v *jsontree.Value) uint64 { return d.read(uintShape, v).Uint() }
func (d *document) text(v *jsontree.Value) string {
	return string(d.read(stringShape, v).StringBytes())
}

func (d *document) handle(v *jsontree.Value) entity.ID {
	e := handle.FromBits(d.read(handleShape, v).Uint())
	if e.Generation() == 0 {
		d.failf(v, `%v cannot be an entity; generations count from 1, as in "12v1"`, e)
	}
	return e
}

func (d *document) typeOf(name string, members map[string]*jsontree.Value) *savefile.Type {
	t := &savefile.Type{Name: name, Version: d.number(members["version"])}
	if d.err == nil {
		t.Shape, d.err = valuejson.ReadShape(members["shape"])
	}
	return t
}

func (d *document) described(name string, members map[string]*jsontree.Value) savefile.Value {
	t := d.typeOf(name, members)
	return savefile.Value{Type: t, Data: d.value(t.Shape, members["value"])}
}
