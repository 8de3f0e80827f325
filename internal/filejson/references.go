package filejson

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
)

// references finds the handles in a document's values that are likely to be mistakes.
// A game may well keep the handle of a dead entity, and a prefab that of one outside.
// So only a parent must be in the file; any other handle must once have been issued.
type references struct {
	partial  bool
	living   map[entity.ID]bool
	latest   map[uint32]uint32 // the living or next generation at each index
	dangling []reference
}

type reference struct {
	to entity.ID
	at *jsontree.Value
}

func newReferences(f *savefile.File) *references {
	r := &references{partial: f.Partial, living: map[entity.ID]bool{}, latest: map[uint32]uint32{}}
	for e := range f.Living() {
		r.living[e], r.latest[e.Index()] = true, e.Generation()
	}
	for _, e := range f.Free {
		r.latest[e.Index()] = e.Generation()
	}
	return r
}

func (r *references) read(text string, at *jsontree.Value) (entity.ID, error) {
	bits, err := codec.ParseHandle([]byte(text))
	e := handle.FromBits(bits)
	plausible := r.partial || e.Generation() < r.latest[e.Index()]
	if !e.IsZero() && !r.living[e] && (!plausible || at.Name == "Parent") {
		r.dangling = append(r.dangling, reference{e, at})
	}
	return e, err
}

// warnings returns the first few, in the order of their lines.
func (r *references) warnings() (warnings []error) {
	const most = 20
	slices.SortStableFunc(r.dangling, func(a, b reference) int { return cmp.Compare(a.at.Line, b.at.Line) })
	for i, ref := range r.dangling {
		if i == most {
			return append(warnings, ref.at.Fail(fmt.Errorf("this and %d more handles name no entity either", len(r.dangling)-most-1)))
		}
		warnings = append(warnings, ref.at.Fail(fmt.Errorf("%v is no entity of this file", ref.to)))
	}
	return warnings
}
