package delta

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/cbormode"
	"github.com/orrery/orrery/internal/codec"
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
	entries := make([]schemaEntry, 0, len(types))
	for _, t := range slices.SortedFunc(maps.Keys(types), compareTypeNames) {
		entries = append(entries, schemaEntry{Role: t.role, Name: t.name, Description: types[t]})
	}
	data, _ := cbormode.Marshal(schema[[]schemaEntry]{Format: schemaFormat, Types: entries}) // every schema can be encoded
	return data
}

const schemaFormat = 1

type schema[Types any] struct {
	_      struct{} `cbor:",toarray"`
	Format uint64
	Types  Types
}

type schemaEntry struct {
	_           struct{} `cbor:",toarray"`
	Role        store.Role
	Name        string
	Description deltafile.Description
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

// parseSchema takes any spelling that CBOR allows.
func parseSchema(data []byte) (map[typeName]deltafile.Description, error) {
	var outer schema[cbor.RawMessage]
	data, err := wire.Definite(data, codec.DefaultDepth)
	if err == nil {
		err = cbormode.Unmarshal(data, &outer)
	}
	if err == nil && outer.Format > schemaFormat {
		return nil, failf(ErrNewer, "the schema has format %d, and this program reads up to %d", outer.Format, schemaFormat)
	}
	var entries []*schemaEntry // pointers, so that a count alone claims little memory
	if err == nil {
		err = cbormode.Unmarshal(outer.Types, &entries)
	}
	if err != nil {
		return nil, failf(ErrCorrupt, "not a schema: %w", err)
	}
	types := map[typeName]deltafile.Description{}
	for _, e := range entries {
		if e == nil || e.Role > store.AsResource {
			return nil, failf(ErrCorrupt, "not a schema: it lists what is neither a component nor a resource")
		}
		types[typeName{e.Role, e.Name}] = e.Description
	}
	return types, nil
}
