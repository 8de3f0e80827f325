package deltafile

import (
	"fmt"
	"slices"

	"github.com/orrery/orrery/internal/cbormode"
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
	description, _ := d.MarshalCBOR() // every description can be encoded
	return Type{[]byte(name), Fingerprint(description), description}
}

type encodedDescription struct {
	_       struct{} `cbor:",toarray"`
	Version uint64
	Shape   *codec.Shape
	Grids   []*encodedGrid // nil for a leaf that is exact
}

type encodedGrid struct {
	_     struct{} `cbor:",toarray"`
	First int64
	Last  uint32
	Step  float64
}

// MarshalCBOR returns d as one item.
func (d Description) MarshalCBOR() ([]byte, error) {
	grids := make([]*encodedGrid, len(d.Grids))
	for i, g := range d.Grids {
		if !g.Exact() {
			grids[i] = &encodedGrid{First: g.First, Last: g.Last, Step: g.Step}
		}
	}
	return cbormode.Marshal(encodedDescription{Version: d.Version, Shape: d.Shape, Grids: grids})
}

// UnmarshalCBOR reads what [Description.MarshalCBOR] wrote, with numbers of any width.
func (d *Description) UnmarshalCBOR(data []byte) error {
	var read encodedDescription
	if err := cbormode.Unmarshal(data, &read); err != nil {
		return err
	}
	if read.Shape == nil {
		return fmt.Errorf("%w: a description has no shape", wire.ErrMalformed)
	}
	*d = Description{Version: read.Version, Shape: read.Shape}
	for _, g := range read.Grids {
		if g == nil {
			g = &encodedGrid{}
		}
		d.Grids = append(d.Grids, grid.Grid{First: g.First, Last: g.Last, Step: g.Step})
	}
	return nil
}

// LeastBytes returns a size that no value with all of its fields is below.
func (d Description) LeastBytes() uint64 {
	if d.Grids != nil {
		return d.Shape.MinRowSize() / 8 // a float64 may take one byte
	}
	return d.Shape.MinRowSize()
}

// ParseDescription is [Description.UnmarshalCBOR] into a new description.
func ParseDescription(data []byte) (Description, error) {
	var d Description
	err := d.UnmarshalCBOR(data)
	return d, err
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
