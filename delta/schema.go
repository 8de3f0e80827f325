package delta

import (
	"errors"
	"maps"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/deltaschema"
	"github.com/orrery/orrery/internal/store"
)

func describe(d *store.Definition, exact bool) deltafile.Description {
	description := deltafile.Description{Version: d.Evolution.Version, Shape: d.Codec.Shape()}
	if !exact {
		description.Grids = d.Grids
	}
	return description
}

func sentTypes(g *store.Group) deltaschema.Schema {
	definitions := slices.Clone(g.Resources)
	for _, c := range g.Components {
		definitions = append(definitions, c.Definition)
	}
	types := deltaschema.Schema{}
	for _, d := range definitions {
		if sends(d, false) {
			types[deltaschema.Key{Role: d.Role, Name: d.Name}] = describe(d, false)
		}
	}
	return types
}

// Schema describes, as CBOR, the components and resources that g sends or
// receives: their names, fields, versions and quantization. It does not depend on
// members or on the order of registration, so equal schemas are equal bytes.
// Tags are left out, as unknown ones are created on arrival.
func Schema(g *group.Group) []byte {
	return sentTypes(store.Open(g)).Encode()
}

// CheckSchema compares two results of [Schema], either of which may come from an
// untrusted peer. If they differ, it returns an [ErrSchema] that names the first
// type and field to do so. It is safe for concurrent use.
func CheckSchema(here, there []byte) error {
	ours, err := parseSchema(here)
	if err != nil {
		return err
	}
	theirs, err := parseSchema(there)
	if err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
	slices.SortFunc(names, deltaschema.Compare)
	for _, t := range names {
		const fix = "declare it on both sides, or as member.Private or member.Transient"
		our, their := ours[t], theirs[t]
		switch {
		case our.Shape == nil:
			return failf(ErrSchema, "%v %.80q is sent there but not here; %s", t.Role, t.Name, fix)
		case their.Shape == nil:
			return failf(ErrSchema, "%v %q is sent here but not there; %s", t.Role, t.Name, fix)
		}
		if diff := our.Diff(their); diff != "" {
			return failf(ErrSchema, "%v %q differs: %s", t.Role, t.Name, diff)
		}
	}
	return nil
}

func parseSchema(data []byte) (deltaschema.Schema, error) {
	schema, err := deltaschema.Parse(data)
	if _, newer := errors.AsType[deltaschema.NewerError](err); newer {
		return nil, failf(ErrNewer, "%w", err)
	}
	if err != nil {
		return nil, failf(ErrCorrupt, "%w", err)
	}
	return schema, nil
}
