package savefile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// Entity is all that a file holds about one entity.
type Entity struct {
	ID         entity.ID
	Components []Value  // ordered by name
	Tags       []string // ordered by name
}

// Entities unpacks the file, and returns its entities in handle order. The
// result may take no more than limits.Decompressed bytes, because a column of
// zero-size values takes almost none in a file.
func (f *File) Entities(limits Limits) ([]Entity, error) {
	const overhead = 32 // of a Value
	limits = limits.WithDefaults()
	all := make([]Entity, len(f.Slots))
	for slot, e := range f.Slots {
		all[slot].ID = e
	}
	var total uint64
	for _, t := range f.Tables {
		total += overhead * uint64(len(t.Entities)) * uint64(len(t.Columns))
	}
	err := limits.checkDecompressed(total)
	if err == nil {
		err = f.values(func(e entity.ID, v Value) error {
			total += uint64(len(v.Data))
			into := &all[f.Slot(e)]
			into.Components = append(into.Components, Value{v.Type, slices.Clone(v.Data)})
			return limits.checkDecompressed(total)
		})
	}
	if err != nil {
		return nil, err
	}
	for _, tag := range f.Tags {
		for _, e := range tag.Entities {
			all[f.Slot(e)].Tags = append(all[f.Slot(e)].Tags, tag.Name)
		}
	}
	for _, e := range all {
		slices.SortFunc(e.Components, func(a, b Value) int { return cmp.Compare(a.Name, b.Name) })
	}
	return slices.DeleteFunc(all, func(e Entity) bool { return e.ID.IsZero() }), nil
}

// values visits every component value, whose data is valid only during the call.
func (f *File) values(visit func(entity.ID, Value) error) error {
	for _, t := range f.Tables {
		for _, column := range t.Columns {
			r := wire.NewReader(column.Data)
			err := column.Shape.Rows(&r, len(t.Entities), func(row int, data []byte) error {
				return visit(t.Entities[row], Value{column.Type, data})
			})
			if err != nil {
				return Locate("component", column.Name, t.Entities, err)
			}
		}
	}
	return nil
}

// Verify checks every value against its shape.
func (f *File) Verify(limits Limits) error {
	depth := limits.WithDefaults().Depth
	if h := f.Header; h != nil {
		if err := h.Shape.Check(h.Data, depth); err != nil {
			return fmt.Errorf("header: %w", err)
		}
	}
	for _, r := range f.Resources {
		if err := r.Shape.Check(r.Data, depth); err != nil {
			return Locate("resource", r.Name, nil, err)
		}
	}
	return f.values(func(_ entity.ID, v Value) error { return v.Shape.Check(v.Data, depth) })
}

// Locate adds to an error of package codec the type that it is about and, if it
// names a row, the entity in that row.
func Locate(role, name string, entities []entity.ID, err error) error {
	separator, where := ":", ""
	if _, ok := errors.AsType[*codec.FieldError](err); ok {
		separator = ","
	}
	if row, ok := errors.AsType[*codec.RowError](err); ok && row.Row < len(entities) {
		where = fmt.Sprintf(" (entity %v)", entities[row.Row])
	}
	return fmt.Errorf("%s %.80q%s %w%s", role, name, separator, err, where)
}
