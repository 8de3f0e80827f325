package savefile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
// result may take no more than limits.Decompressed bytes or the file's Room, because
// a column of zero-size values takes almost none in a file.
func (f *File) Entities(limits Limits) ([]Entity, error) {
	limits = limits.WithDefaults()
	total := f.overhead()
	check := func() error {
		if err := limits.checkDecompressed(total); err != nil || total <= uint64(f.Room) {
			return err
		}
		return limits.OverMemory(f.Compressed)
	}
	if err := check(); err != nil {
		return nil, err
	}
	all, position := make([]Entity, 0, f.Len()), make([]uint32, len(f.Slots))
	for e := range f.Living() {
		position[f.Slot(e)], all = uint32(len(all)), append(all, Entity{ID: e})
	}
	err := f.columns(func(entities []entity.ID, t *Type, r *wire.Reader) error {
		return t.Shape.Rows(r, len(entities), func(row int, data []byte) error {
			total += uint64(len(data))
			into := &all[position[f.Slot(entities[row])]]
			into.Components = append(into.Components, Value{t, slices.Clone(data)})
			return check()
		})
	})
	if err != nil {
		return nil, err
	}
	for _, tag := range f.Tags {
		for _, e := range tag.Entities {
			into := &all[position[f.Slot(e)]]
			into.Tags = append(into.Tags, tag.Name)
		}
	}
	for _, e := range all {
		slices.SortFunc(e.Components, func(a, b Value) int { return cmp.Compare(a.Name, b.Name) })
	}
	return all, nil
}

// overhead is about what the result of Entities takes besides the values' bytes.
func (f *File) overhead() uint64 {
	const perRecord = 64 // an Entity, or a Value with its share of spare capacity
	records := uint64(f.Len())
	for _, t := range f.Tables {
		records += uint64(len(t.Entities)) * uint64(len(t.Columns))
	}
	for _, tag := range f.Tags {
		records += uint64(len(tag.Entities)) / 2 // a name is half as large
	}
	return perRecord * records
}

// columns calls visit with a reader of each column.
func (f *File) columns(visit func([]entity.ID, *Type, *wire.Reader) error) error {
	for _, t := range f.Tables {
		for _, column := range t.Columns {
			r := wire.NewReader(column.Data)
			if err := visit(t.Entities, column.Type, &r); err != nil {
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
	return f.columns(func(entities []entity.ID, t *Type, r *wire.Reader) error {
		return t.Shape.CheckColumn(r, len(entities), depth)
	})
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

// Undeclared returns the [ErrUndeclared] for an entity's component of type t.
func Undeclared(e entity.ID, t reflect.Type) error {
	return codec.Problemf(ErrUndeclared, "entity %v has the undeclared component %v; pass member.Define[%[2]v](name) to Group.Register, with member.Transient() if it need not be saved", e, t)
}

// Printable quotes text from a file if it could disturb a terminal.
func Printable(text string) string {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
