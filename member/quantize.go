package member

import (
	"errors"
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
	"github.com/orrery/orrery/internal/store"
)

// Quantize has deltas send a float field of a fixed-size component as the
// nearest multiple of precision, in 1, 2 or 4 bytes. A replica's value is then
// within precision/2 of the source's, plus the rounding of the field's own type,
// and a change too small to reach another multiple is not sent. A value outside
// low to high, or NaN, is never clamped: it takes the field's full size.
//
// The field is a path such as "Min.X". That of a struct or an array covers every
// float inside, and "" every float of the component. Snapshots and recordings
// stay exact.
func Quantize(field string, low, high, precision float64) Option {
	return Option{func(d *store.Definition) {
		if err := quantize(d, field, low, high, precision); err != nil {
			panic(fmt.Sprintf("member: %v %q: cannot quantize %q: %v", d.Role, d.Name, field, err))
		}
	}}
}

func quantize(d *store.Definition, field string, low, high, precision float64) error {
	c, err := codec.For(d.Type)
	if err != nil || d.Role != store.AsComponent || !c.Fixed() {
		return errors.New("only a component of numbers, handles, arrays and structs is sent field by field; move the field to one")
	}
	if d.Grids == nil {
		d.Grids = make([]grid.Grid, len(c.Leaves()))
	}
	found := false
	for i, leaf := range c.Leaves() {
		rest, inside := strings.CutPrefix(leaf.Path, field)
		if !inside || !leaf.Kind.Float() || field != "" && rest != "" && rest[0] != '.' && rest[0] != '[' {
			continue
		}
		if d.Grids[i], err = grid.New(low, high, precision, leaf.Kind.Size()); err != nil {
			return err
		}
		found = true
	}
	if !found {
		return fmt.Errorf("%v has no float there; name a float32 or float64 field", d.Type)
	}
	return nil
}
