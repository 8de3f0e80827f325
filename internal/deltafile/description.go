package deltafile

import (
	"fmt"
	"math"
	"slices"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/grid"
	"github.com/orrery/orrery/internal/wire"
)

// Description is all that it takes to read the values of a type.
type Description struct {
	Version uint64
	Shape   *codec.Shape
	Grids   []grid.Grid // one for each leaf, or none
}

// Fingerprint returns the number that stands for an encoded description.
func Fingerprint(description []byte) uint32 { return wire.Checksum(0, description) }

// Named returns the type with that name and this description.
func (d Description) Named(name string) Type {
	description := d.Append(nil)
	return Type{[]byte(name), Fingerprint(description), description}
}

// Append appends d as one item.
func (d Description) Append(buf []byte) []byte {
	buf = d.Shape.Append(wire.AppendUint(wire.AppendArray(buf, 3), d.Version))
	buf = wire.AppendArray(buf, len(d.Grids))
	for _, g := range d.Grids {
		if g.Exact() {
			buf = wire.AppendNull(buf)
			continue
		}
		buf = wire.AppendUint(wire.AppendInt(wire.AppendArray(buf, 3), g.First), uint64(g.Last))
		buf = wire.AppendFloat64(buf, math.Float64bits(g.Step))
	}
	return buf
}

// LeastBytes returns a size that no value with all of its fields is below.
func (d Description) LeastBytes() uint64 {
	if d.Grids != nil {
		return d.Shape.MinRowSize() / 8 // a float64 may take one byte
	}
	return d.Shape.MinRowSize()
}

// ParseDescription reads what [Description.Append] wrote.
func ParseDescription(data []byte) (Description, error) {
	r := wire.NewReader(data)
	r.ArrayOf(3)
	d := Description{Version: r.Uint(), Shape: codec.ReadShape(&r)}
	for n := r.Array(); n > 0 && r.Err() == nil; n-- {
		var g grid.Grid
		if !r.Null() {
			r.ArrayOf(3)
			g.First, g.Last = r.Int(), uint32(r.UintMax(math.MaxUint32))
			if r.PeekByte() != wire.Double {
				r.Failf("a step is not a float64")
			}
			g.Step = math.Float64frombits(r.Expect(wire.Simple))
		}
		d.Grids = append(d.Grids, g)
	}
	return d, r.End()
}

// Diff names the first difference between d ("here") and other ("there"), or returns "".
func (d Description) Diff(other Description) string {
	switch diff := d.Shape.Diff(other.Shape); {
	case diff != "":
		return diff
	case d.Version != other.Version:
		return fmt.Sprintf("version %d here, but %d there", d.Version, other.Version)
	case !slices.Equal(d.Grids, other.Grids):
		return "it is quantized in one way here and in another there"
	}
	return ""
}
