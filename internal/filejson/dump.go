// Package filejson turns snapshots and recordings into JSON and back, without the
// game's Go types.
package filejson

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// The shapes by which the document's own values are written and read.
var (
	boolShape   = &codec.Shape{Kind: codec.Bool}
	uintShape   = &codec.Shape{Kind: codec.Uint64}
	stringShape = &codec.Shape{Kind: codec.String}
	handleShape = &codec.Shape{Kind: codec.Handle}
	cborShape   = &codec.Shape{Kind: codec.OwnCBOR}
)

// Dump writes a document from which [Pack] makes the same file, with a
// line for each component of each entity. It writes nothing if a value is bad.
func Dump(w io.Writer, f *savefile.File, limits savefile.Limits) error {
	entities, err := f.Entities(limits)
	if err := cmp.Or(err, f.Verify(limits)); err != nil {
		return err
	}
	d := dumper{Writer: bufio.NewWriter(w)}
	d.printf("{\n  \"format\": %d,\n  \"tick\": %s", f.Format, d.json(uintShape, wire.AppendUint(nil, f.Tick)))
	if f.Compressed {
		d.printf(",\n  \"compressed\": true")
	}
	if f.Header != nil {
		d.printf(",\n  \"header\": {%s}", d.described(*f.Header))
	}
	d.list("components", "{}", len(f.Components), func(i int) {
		d.printf("%s: {%s}", d.text(f.Components[i].Name), d.shape(f.Components[i]))
	})
	d.list("entities", "[]", len(entities), func(i int) { d.entity(entities[i]) })
	d.list("resources", "[]", len(f.Resources), func(i int) { d.resource(f.Resources[i]) })
	families := f.Families()
	d.list("order", "[]", len(families), func(i int) { d.family(families[i]) })
	d.allocator(f)
	if f.Cursor != nil {
		d.printf(",\n  \"cursor\": %s", d.json(cborShape, f.Cursor))
	}
	d.printf("\n}\n")
	return cmp.Or(d.err, d.Flush())
}

type dumper struct {
	*bufio.Writer
	err error
}

// printf leaves errors to Flush.
func (d *dumper) printf(format string, args ...any) { _, _ = fmt.Fprintf(d, format, args...) }

func (d *dumper) json(s *codec.Shape, data []byte) []byte {
	text, err := valuejson.Append(nil, s, data)
	d.err = cmp.Or(d.err, err)
	return text
}

func (d *dumper) text(s string) []byte { return valuejson.AppendString(nil, s) }

func (d *dumper) list(name, brackets string, n int, item func(int)) {
	d.printf(",\n  %q: %c", name, brackets[0])
	for i := range n {
		d.printf("%s\n    ", comma(i))
		item(i)
	}
	if n > 0 {
		d.printf("\n  ")
	}
	d.printf("%c", brackets[1])
}

func comma(i int) string {
	if i == 0 {
		return ""
	}
	return ","
}

func (d *dumper) shape(t *savefile.Type) string {
	shape := valuejson.AppendShape(nil, t.Shape)
	if t.Version == 0 {
		return fmt.Sprintf(`"shape": %s`, shape)
	}
	return fmt.Sprintf(`"version": %s, "shape": %s`, d.json(uintShape, wire.AppendUint(nil, t.Version)), shape)
}

func (d *dumper) described(v savefile.Value) string {
	return fmt.Sprintf(`%s, "value": %s`, d.shape(v.Type), d.json(v.Shape, v.Data))
}

func (d *dumper) entity(e savefile.Entity) {
	d.printf(`{"id": "%v"`, e.ID)
	if len(e.Tags) > 0 {
		d.printf(`, "tags": [`)
		for i, tag := range e.Tags {
			d.printf("%s%s", comma(i), d.text(tag))
		}
		d.printf("]")
	}
	d.printf(`, "components": {`)
	for i, v := range e.Components {
		d.printf("%s\n      %s: %s", comma(i), d.text(v.Name), d.json(v.Shape, v.Data))
	}
	if len(e.Components) > 0 {
		d.printf("\n    ")
	}
	d.printf("}}")
}

func (d *dumper) resource(r savefile.Resource) {
	d.printf(`{"name": %s, `, d.text(r.Name))
	if r.Scope != "" {
		d.printf(`"scope": %s, `, d.text(r.Scope))
	}
	d.printf("%s}", d.described(r.Value))
}

// family lists the entities only if some table is not in handle order.
func (d *dumper) family(tables []*savefile.Table) {
	names, inOrder := map[string]bool{}, true
	var rows []entity.ID
	for _, t := range tables {
		for _, column := range t.Columns {
			names[column.Name] = true
		}
		inOrder = inOrder && slices.IsSortedFunc(t.Entities, entity.Compare)
		rows = append(rows, t.Entities...)
	}
	d.printf(`{"components": [`)
	for i, name := range slices.Sorted(maps.Keys(names)) {
		d.printf("%s%s", comma(i), d.text(name))
	}
	d.printf("]")
	if !inOrder {
		d.handles("entities", rows)
	}
	d.printf("}")
}

func (d *dumper) handles(name string, entities []entity.ID) {
	d.printf(", %q: [", name)
	for i, e := range entities {
		d.printf(`%s"%v"`, comma(i), e)
	}
	d.printf("]")
}

func (d *dumper) allocator(f *savefile.File) {
	if f.Partial {
		d.printf(",\n  \"partial\": true")
		return
	}
	d.printf(",\n  \"allocator\": {\"issued\": %d", len(f.Slots))
	d.handles("free", f.Free)
	d.printf("}")
}
