package netseam

import (
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
)

// Source is the record of a delta.Source, for package netsync. Its parameters stand
// for the types of those names in package delta, which imports this one.
type Source[View, Budget, Cursor, Usage any] struct {
	Encode func(Order[View, Budget, Cursor]) (Delta[Cursor], error)
	// Usage is delta.Source.Usage for the meter of one client.
	Usage func(*deltafile.Meter) []Usage
}

// Order asks for one client's delta up to the last capture.
type Order[View, Budget, Cursor any] struct {
	View   *View
	Budget *Budget // nil without one
	From   Cursor
	Shared bool             // other clients have the view too, and there is no budget
	Buffer []byte           // that the delta is appended to, unless it is shared
	Meter  *deltafile.Meter // counts the client's bytes; may be nil
	// Knows, if set, says which components and resources the client has. A budget spends nothing on others.
	Knows func(role store.Role, name string) bool
}

// Delta answers an [Order].
type Delta[Cursor any] struct {
	Data []byte
	Next Cursor
	// Later is set in place of Data for a large whole state, and returns it. The first
	// call does the work. Any goroutine may call it, whatever becomes of the source.
	Later func() []byte
	// Size is that of Data. With Later it is about what the state would take in format 1.
	Size int
}
