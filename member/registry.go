package member

import (
	"fmt"

	"github.com/orrery/orrery/internal/store"
)

type registryRef = store.Ref[store.Registry]

// Registry lists the types of one member world. It never changes, so one
// registry can serve many groups.
type Registry struct{ registryRef }

// NewRegistry returns a registry of the definitions. It panics if two of one
// kind have the same type or name.
func NewRegistry(defs ...Definition) *Registry {
	record := &store.Registry{Definitions: make([]*store.Definition, len(defs))}
	for i, def := range defs {
		record.Definitions[i] = store.Open(def)
	}
	if err := store.CheckDistinct(nil, record.Definitions); err != nil {
		panic(fmt.Sprintf("member: %v", err))
	}
	return &Registry{store.RefTo(record)}
}
