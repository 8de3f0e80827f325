// Package deltaschema writes and reads the list of types that a group sends, and
// rewrites deltas for a replica whose list is shorter.
package deltaschema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/cbormode"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// Key names a component or a resource.
type Key struct {
	Role store.Role
	Name string
}

// Compare orders keys as a schema lists them.
func Compare(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
}

// Schema describes each type that is sent.
type Schema map[Key]deltafile.Description

// Format is the version of a schema's encoding.
const Format = 1

// NewerError is the format of a schema that is later than [Format].
type NewerError uint64

func (e NewerError) Error() string {
	return fmt.Sprintf("the schema has format %d, and this program reads up to %d", uint64(e), Format)
}

type envelope[Types any] struct {
	_      struct{} `cbor:",toarray"`
	Format uint64
	Types  Types
}

type entry struct {
	_           struct{} `cbor:",toarray"`
	Role        store.Role
	Name        string
	Description deltafile.Description
}

// Encode returns the schema as CBOR. Equal schemas give equal bytes.
func (s Schema) Encode() []byte {
	entries := make([]entry, 0, len(s))
	for _, key := range slices.SortedFunc(maps.Keys(s), Compare) {
		entries = append(entries, entry{Role: key.Role, Name: key.Name, Description: s[key]})
	}
	data, _ := cbormode.Marshal(envelope[[]entry]{Format: Format, Types: entries}) // every schema can be encoded
	return data
}

// Parse reads a schema in any spelling that CBOR allows, from a peer that may be untrusted.
func Parse(data []byte) (Schema, error) {
	var outer envelope[cbor.RawMessage]
	data, err := wire.Definite(data, codec.DefaultDepth)
	if err == nil {
		err = cbormode.Unmarshal(data, &outer)
	}
	if err == nil && outer.Format > Format {
		return nil, NewerError(outer.Format)
	}
	var entries []*entry // pointers, so that a count alone claims little memory
	if err == nil {
		err = cbormode.Unmarshal(outer.Types, &entries)
	}
	if err != nil {
		return nil, fmt.Errorf("not a schema: %w", err)
	}
	schema := Schema{}
	for _, e := range entries {
		if e == nil || e.Role > store.AsResource {
			return nil, errors.New("not a schema: it lists what is neither a component nor a resource")
		}
		schema[Key{e.Role, e.Name}] = e.Description
	}
	return schema, nil
}
