// Package diff lists the differences between two saves, as "orrery diff" does. It
// needs none of the game's types.
package diff

import (
	"cmp"
	"fmt"
	"io"
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/snapshot"
)

// Save is the content of a snapshot, of a prefab, or of a recording at its end.
type Save struct {
	file     savefile.File // whose Slots, Tables and Tags are those of the snapshot
	entities []savefile.Entity
	issued   int
	ordered  bool // false after a record, which has no order of rows
}

// Read reads and checks all of r. Values may nest 10,000 levels deep, whatever
// the limits say.
func Read(r io.Reader, limits snapshot.Limits) (*Save, error) {
	limits.Depth = min(limits.Depth, codec.DefaultDepth)
	recording, err := deltafile.OpenRecording(r, savefile.Limits(limits))
	if err != nil {
		return nil, err
	}
	state, err := recording.Play()
	if err != nil {
		return nil, err
	}
	s := &Save{file: *recording.File, issued: len(recording.Slots), ordered: state == nil}
	if state == nil {
		s.entities, err = recording.Entities(savefile.Limits(limits))
	} else {
		s.file.Tick, s.file.Components, s.file.Resources = state.Tick, state.Components, state.Resources
		s.issued, s.file.Free = int(state.Allocator.Issued), state.Allocator.Free
		s.entities, err = state.Entities()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Between yields what differs, by entity, component and field. If the contents are
// equal it also compares the next handles and the order of rows, since games that
// differ in those go on differently.
func Between(a, b *Save) iter.Seq[Difference] {
	return func(yield func(Difference) bool) {
		d := differ{yield: yield}
		d.saves(a, b)
	}
}

// Kind says which save has the thing that differs.
type Kind byte

// The kinds are the characters that start a line.
const (
	OnlyInA Kind = '-'
	OnlyInB Kind = '+'
	Changed Kind = '~'
)

// Difference is one thing that differs.
type Difference struct {
	Kind   Kind
	Entity entity.ID // zero if it is about no entity
	// Path is such as "position.Y", "tag burning", "resource score.Best", "tick",
	// "allocator" or "order". It is empty for an entity itself.
	Path string
	A, B string // the values as JSON, or the shapes; empty where there is none
}

// String returns a line such as "~ 2v1 position.Y: 4 -> 4.5". It is quoted if a
// name in it could disturb a terminal.
func (d Difference) String() string {
	line := string(rune(d.Kind))
	if !d.Entity.IsZero() {
		line += " " + d.Entity.String()
	}
	if d.Path != "" {
		line += " " + d.Path
	}
	switch {
	case d.A != "" && d.B != "":
		line += fmt.Sprintf(": %s -> %s", d.A, d.B)
	case d.A != "" || d.B != "":
		line += ": " + cmp.Or(d.A, d.B)
	case d == otherHandles:
		line += ": the next handles differ"
	case d == otherOrder:
		line += ": the rows are in other tables or in another order"
	}
	return savefile.Printable(line)
}

var (
	otherHandles = Difference{Kind: Changed, Path: "allocator"}
	otherOrder   = Difference{Kind: Changed, Path: "order"}
)
