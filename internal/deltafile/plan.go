package deltafile

import (
	"bytes"
	"slices"

	"github.com/orrery/orrery/internal/baseline"
)

// Plan is what a delta of format 2 holds, for a [Packer] to write.
type Plan struct {
	Header
	History     *baseline.History // nil if nothing has a baseline
	Described   bool              // the types that it names carry their descriptions
	Gone, Whole Rows
	Generations []uint32 // of Whole
	Components  []PlannedComponent
	Tags        []Section
	Resources   []PlannedResource
}

// Changes is what a delta holds of one component.
type Changes struct {
	Removed, Set Rows
	Parts        []Part   // Set, in order
	Masks        []uint64 // for each part, for each field: the slots that get it
}

// PlannedComponent is a component and what to send of it.
type PlannedComponent struct {
	*Component
	Changes
}

// PlannedResource is a resource, and the capture of which it may be sent as a patch.
type PlannedResource struct {
	Resource
	Label   string // Name
	Number  uint64
	Version *baseline.Version // of Value
	Base    uint64            // 0 for none
}

// Frozen returns a copy of a plan that has no baseline, with the values as they are
// now. Any goroutine may write it while the source goes on. It copies a few words for
// each page and each string, but no value of a component. It takes Generations over.
func (p *Plan) Frozen() *Plan {
	frozen := &Plan{Header: p.Header, Described: p.Described, Gone: slices.Clone(p.Gone), Whole: slices.Clone(p.Whole)}
	frozen.Generations, p.Generations = p.Generations, nil
	for _, c := range p.Components {
		changes := Changes{slices.Clone(c.Removed), slices.Clone(c.Set), slices.Clone(c.Parts), slices.Clone(c.Masks)}
		frozen.Components = append(frozen.Components, PlannedComponent{c.frozen(c.Set), changes})
	}
	for _, t := range p.Tags {
		frozen.Tags = append(frozen.Tags, Section{Type: t.Type, Removed: slices.Clone(t.Removed), Set: slices.Clone(t.Set)})
	}
	for _, r := range p.Resources {
		r.Value, r.Version = bytes.Clone(r.Value), nil
		frozen.Resources = append(frozen.Resources, r)
	}
	return frozen
}

// frozen returns c with the values that some rows have now.
func (c *Component) frozen(rows Rows) *Component {
	pages := make([]uint32, len(rows))
	for i, w := range rows {
		pages[i] = w.Page
	}
	frozen := *c
	frozen.Table = c.Frozen(pages)
	return &frozen
}
