package delta

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

func describe(d *store.Definition, exact bool) deltafile.Description {
	description := deltafile.Description{Version: d.Evolution.Version, Shape: d.Codec.Shape()}
	if !exact {
		description.Grids = d.Grids
	}
	return description
}

type typeName struct {
	role store.Role
	name string
}

func compareTypeNames(a, b typeName) int {
	return cmp.Or(cmp.Compare(a.role, b.role), cmp.Compare(a.name, b.name))
}

func sentTypes(g *store.Group) map[typeName]deltafile.Description {
	definitions := slices.Clone(g.Resources)
	for _, c := range g.Components {
		definitions = append(definitions, c.Definition)
	}
	types := map[typeName]deltafile.Description{}
	for _, d := range definitions {
		if sends(d, false) {
			types[typeName{d.Role, d.Name}] = describe(d, false)
		}
	}
	return types
}

// Schema describes, as CBOR, the components and resources that g sends or
// receives: their names, fields, versions and quantization. It does not depend on
// members or on the order of registration, so equal schemas are equal bytes.
// Tags are left out, as unknown ones are created on arrival.
func Schema(g *group.Group) []byte {
	types := sentTypes(store.Open(g))
	buf := wire.AppendArray(wire.AppendUint(wire.AppendArray(nil, 2), deltafile.Version), len(types))
	for _, t := range slices.SortedFunc(maps.Keys(types), compareTypeNames) {
		buf = types[t].Append(wire.AppendText(wire.AppendUint(wire.AppendArray(buf, 3), uint64(t.role)), t.name))
	}
	return buf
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
	slices.SortFunc(names, compareTypeNames)
	for _, t := range names {
		const fix = "declare it on both sides, or as member.Private or member.Transient"
		our, their := ours[t], theirs[t]
		switch {
		case our.Shape == nil:
			return failf(ErrSchema, "%v %.80q is sent there but not here; %s", t.role, t.name, fix)
		case their.Shape == nil:
			return failf(ErrSchema, "%v %q is sent here but not there; %s", t.role, t.name, fix)
		}
		if diff := our.Diff(their); diff != "" {
			return failf(ErrSchema, "%v %q differs: %s", t.role, t.name, diff)
		}
	}
	return nil
}

func parseSchema(data []byte) (map[typeName]deltafile.Description, error) {
	r, types := wire.NewReader(data), map[typeName]deltafile.Description{}
	r.ArrayOf(2)
	if version := r.Uint(); version > deltafile.Version {
		return nil, failf(ErrNewer, "the schema has format %d, and this program reads up to %d", version, deltafile.Version)
	}
	for n := r.Array(); n > 0 && r.Err() == nil; n-- {
		r.ArrayOf(3)
		t := typeName{store.Role(r.UintMax(uint64(store.AsResource))), string(r.Text())}
		description, err := deltafile.ParseDescription(r.Item())
		if types[t] = description; err != nil {
			r.Fail(kindError{err, ErrCorrupt})
		}
	}
	if err := r.End(); err != nil {
		return nil, fmt.Errorf("delta: not a schema: %w", err)
	}
	return types, nil
}
