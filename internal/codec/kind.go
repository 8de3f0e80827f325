package codec

import "github.com/orrery/orrery/internal/wire"

// Kind is the sort of data that a [Shape] describes.
type Kind uint8

// The kinds up to Handle are scalars, of a fixed size.
const (
	Bool Kind = iota
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Handle
	String
	Time
	OwnCBOR   // a type with MarshalCBOR
	OwnBinary // with MarshalBinary or GobEncode
	OwnText   // with MarshalText
	Struct
	Array
	Slice
	Map
	Pointer
	Variant // an interface whose cases are declared
	foreign // never in a codec: what a Copier shares with the original
)

var kindNames = [...]string{
	"bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
	"float32", "float64", "entity", "string", "time", "cbor", "binary", "text",
	"struct", "array", "slice", "map", "pointer", "variant", "foreign",
}

var kindElems = [...]wire.Elem{
	wire.Uint8, wire.Int8, wire.Int16, wire.Int32, wire.Int64, wire.Uint8, wire.Uint16,
	wire.Uint32, wire.Uint64, wire.Float32, wire.Float64, wire.Uint64,
}

// String returns the name that files use.
func (k Kind) String() string { return kindNames[k] }

// Elem returns the typed array that holds scalars of kind k.
func (k Kind) Elem() wire.Elem { return kindElems[k] }

// Size returns the bytes in a scalar of kind k.
func (k Kind) Size() int { return k.Elem().Size() }

// Signed reports whether k is a signed integer.
func (k Kind) Signed() bool { return k >= Int8 && k <= Int64 }

// Float reports whether k is a floating-point number.
func (k Kind) Float() bool { return k == Float32 || k == Float64 }

// Scalar reports whether values of kind k have a fixed size and no parts.
func (k Kind) Scalar() bool { return k <= Handle }

// Number reports whether k is an integer or a float.
func (k Kind) Number() bool { return k >= Int8 && k <= Float64 }

// Own reports whether values of kind k are encoded by their own methods.
func (k Kind) Own() bool { return k >= OwnCBOR && k <= OwnText }

func (k Kind) sequence() bool { return k == Array || k == Slice }

// Nullable reports whether null is a value of kind k. A pointer to such a
// value wraps it in an array, to tell it from a nil pointer.
func (k Kind) Nullable() bool {
	return k == Slice || k == Map || k == Pointer || k == Variant || k == OwnCBOR
}
