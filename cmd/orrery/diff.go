package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
)

func init() {
	commands["diff"] = command{"A B", "list what differs, by entity, component and field",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).diff }}
}

func (t *tool) diff(operands []string) error {
	if operands[0] == "-" && operands[1] == "-" {
		return exitError{exitTrouble, errors.New("only one of the two files can be standard input")}
	}
	var sides [2]side
	for i, path := range operands {
		err := t.withRecording(path, sides[i].read)
		if err != nil {
			return exitError{exitTrouble, err}
		}
	}
	d := differ{out: bufio.NewWriter(t.stdout)}
	d.files(&sides[0], &sides[1])
	if err := cmp.Or(d.err, d.out.Flush()); err != nil {
		return exitError{exitTrouble, err}
	}
	if d.lines > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}

// side is what diff compares: a snapshot, or the end of a recording.
type side struct {
	savefile.File // whose Slots, Tables and Tags are those of the snapshot
	entities      []savefile.Entity
	issued        int
	ordered       bool // false after a record, which has no order of rows
}

func (s *side) read(r *recording) error {
	state, err := r.play()
	if err != nil {
		return err
	}
	if s.File = *r.File; state == nil {
		s.issued, s.ordered = len(r.Slots), true
		s.entities, err = r.Entities(r.limits)
		return err
	}
	s.Tick, s.Components, s.Resources = state.Tick, state.Components, state.Resources
	s.issued, s.Free = int(state.Allocator.Issued), state.Allocator.Free
	s.entities, err = state.Entities()
	return err
}

// differ prints a line for each difference: "-" only in A, "+" only in B, "~" changed.
type differ struct {
	out   *bufio.Writer
	lines int
	err   error
}

func (d *differ) printf(format string, args ...any) {
	d.lines++
	_, _ = fmt.Fprintln(d.out, printable(fmt.Sprintf(format, args...))) // Flush reports the error
}

// merge walks two sorted lists, passing nil for an item that one of them lacks.
func merge[T any](a, b []T, compare func(T, T) int, visit func(a, b *T)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && compare(a[0], b[0]) < 0:
			visit(&a[0], nil)
			a = a[1:]
		case len(a) == 0 || compare(a[0], b[0]) > 0:
			visit(nil, &b[0])
			b = b[1:]
		default:
			visit(&a[0], &b[0])
			a, b = a[1:], b[1:]
		}
	}
}

// presence reports an item that only one side has.
func presence[T any](d *differ, name string, a, b *T) {
	if a == nil {
		d.printf("+ %s", name)
	} else if b == nil {
		d.printf("- %s", name)
	}
}

func (d *differ) files(a, b *side) {
	if a.Tick != b.Tick {
		d.printf("~ tick: %d -> %d", a.Tick, b.Tick)
	}
	d.described("header", a.Header, b.Header)
	merge(a.Components, b.Components, func(a, b *savefile.Type) int { return cmp.Compare(a.Name, b.Name) },
		func(a, b **savefile.Type) {
			if a != nil && b != nil {
				d.types("component "+(*a).Name, *a, *b)
			}
		})
	merge(a.entities, b.entities, func(a, b savefile.Entity) int { return entity.Compare(a.ID, b.ID) }, d.entity)
	merge(a.Resources, b.Resources, savefile.CompareResources, func(a, b *savefile.Resource) {
		d.described("resource "+resourceName(*cmp.Or(a, b)), valueOf(a), valueOf(b))
	})
	if d.lines == 0 {
		d.future(a, b)
	}
}

func valueOf(r *savefile.Resource) *savefile.Value {
	if r == nil {
		return nil
	}
	return &r.Value
}

// future reports what makes games with equal contents go on differently.
func (d *differ) future(a, b *side) {
	if a.issued != b.issued || !slices.Equal(a.Free, b.Free) {
		d.printf("~ allocator: the next handles differ")
	}
	if a.ordered && b.ordered && !slices.EqualFunc(a.Tables, b.Tables, func(a, b savefile.Table) bool { return slices.Equal(a.Entities, b.Entities) }) {
		d.printf("~ order: the rows are in other tables or in another order")
	}
}

func (d *differ) types(name string, a, b *savefile.Type) {
	if a.Version != b.Version {
		d.printf("~ %s version: %d -> %d", name, a.Version, b.Version)
	}
	if !a.Shape.Equal(b.Shape) {
		d.printf("~ %s shape: %v -> %v", name, a.Shape, b.Shape)
	}
}

func (d *differ) described(name string, a, b *savefile.Value) {
	if a != nil && b != nil {
		d.types(name, a.Type, b.Type)
	}
	d.value(name, a, b)
}

func (d *differ) entity(a, b *savefile.Entity) {
	name := cmp.Or(a, b).ID.String()
	presence(d, name, a, b)
	a, b = cmp.Or(a, &savefile.Entity{}), cmp.Or(b, &savefile.Entity{})
	merge(a.Components, b.Components, func(a, b savefile.Value) int { return cmp.Compare(a.Name, b.Name) },
		func(a, b *savefile.Value) { d.value(name+" "+cmp.Or(a, b).Name, a, b) })
	merge(a.Tags, b.Tags, cmp.Compare, func(a, b *string) { presence(d, name+" tag "+*cmp.Or(a, b), a, b) })
}

func (d *differ) value(name string, a, b *savefile.Value) {
	if a == nil || b == nil || !bytes.Equal(a.Data, b.Data) {
		d.tree(name, d.parse(a), d.parse(b))
	}
}

func (d *differ) parse(v *savefile.Value) *jsontree.Value {
	if v == nil {
		return nil
	}
	text, err := valuejson.Append(nil, v.Shape, v.Data)
	tree, parseErr := jsontree.Parse(text)
	d.err = cmp.Or(d.err, err, parseErr)
	return tree
}

func (d *differ) tree(path string, a, b *jsontree.Value) {
	switch {
	case a == nil && b == nil:
	case a == nil:
		d.printf("+ %s: %s", path, b.Append(nil))
	case b == nil:
		d.printf("- %s: %s", path, a.Append(nil))
	case a.Kind != b.Kind || a.Text != b.Text:
		d.printf("~ %s: %s -> %s", path, a.Append(nil), b.Append(nil))
	case a.Kind == jsontree.Object:
		byName := func(a, b *jsontree.Value) int { return cmp.Compare(a.Name, b.Name) }
		merge(slices.SortedFunc(slices.Values(a.Items), byName), slices.SortedFunc(slices.Values(b.Items), byName), byName,
			func(a, b **jsontree.Value) { d.tree(path+"."+(*cmp.Or(a, b)).Name, orNil(a), orNil(b)) })
	default:
		for i := range max(len(a.Items), len(b.Items)) {
			d.tree(fmt.Sprintf("%s[%d]", path, i), itemAt(a, i), itemAt(b, i))
		}
	}
}

func orNil(v **jsontree.Value) *jsontree.Value {
	if v == nil {
		return nil
	}
	return *v
}

func itemAt(v *jsontree.Value, i int) *jsontree.Value {
	if i >= len(v.Items) {
		return nil
	}
	return v.Items[i]
}
