package snapshot

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/prefabfile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// ErrDead means that an entity to be copied is not alive.
var ErrDead = errors.New("the entity is not alive")

// Prefab is a copy of some entities with their saved components and tags, to be
// imported any number of times. It never changes, so goroutines may share it,
// and it suits every group that declares its types.
type Prefab struct {
	state *state
	slots [][]int // for each row of each table, its entity's position in state.slots
	// references are the handles in its values that name none of its entities. Each
	// Holder is an original.
	references []Reference
	outside    prefabfile.Outside
}

// NewPrefab copies the given shared entities. It only reads g.
func NewPrefab(g *group.Group, entities ...entity.ID) (*Prefab, error) {
	return capturePrefab(selection{group: store.Open(g)}, entities)
}

// NewTreePrefab copies root and its descendants, without root's own [group.ChildOf].
func NewTreePrefab(g *group.Group, root entity.ID) (*Prefab, error) {
	return capturePrefab(selection{group: store.Open(g), orphans: map[entity.ID]bool{root: true}}, append(g.Descendants(root), root))
}

// NewForestPrefab is [NewPrefab] without the [group.ChildOf] of each entity whose parent is not copied.
func NewForestPrefab(g *group.Group, entities ...entity.ID) (*Prefab, error) {
	copied, orphans := map[entity.ID]bool{}, map[entity.ID]bool{}
	for _, e := range entities {
		copied[e] = true
	}
	for _, e := range entities {
		if childOf, has := group.Get[group.ChildOf](g, e); has && !copied[childOf.Parent] {
			orphans[e] = true
		}
	}
	return capturePrefab(selection{group: store.Open(g), orphans: orphans}, entities)
}

func capturePrefab(chosen selection, entities []entity.ID) (*Prefab, error) {
	s, err := chosen.capture(entities)
	if err != nil {
		return nil, public(err)
	}
	p := prefabOf(s)
	if !chosen.everything {
		p.findReferences(func(e entity.ID) identity.ID { return idOf(chosen.group, e) })
	}
	return p, nil
}

func prefabOf(s *state) *Prefab {
	p := &Prefab{state: s, slots: make([][]int, len(s.tables))}
	for i, t := range s.tables {
		p.slots[i] = make([]int, len(t.entities))
		for row, e := range t.entities {
			p.slots[i][row], _ = p.slot(e)
		}
	}
	return p
}

func (p *Prefab) slot(e entity.ID) (int, bool) {
	return slices.BinarySearchFunc(p.state.slots, e, entity.Compare)
}

// Len returns how many entities each import creates.
func (p *Prefab) Len() int { return len(p.state.slots) }

// Save writes the prefab in the format of a snapshot, for [LoadPrefab].
func (p *Prefab) Save(w io.Writer, opts ...SaveOption) error {
	return public(p.saved().write(w, newSaveConfig(opts)))
}

// SaveFile is to [Prefab.Save] what [SaveFile] is to [Save].
func (p *Prefab) SaveFile(path string, opts ...SaveOption) error {
	return public(p.saved().writeFile(path, newSaveConfig(opts)))
}

// saved returns the state that goes in a file. It has a resource only if it needs one.
func (p *Prefab) saved() *state {
	s := *p.state
	if len(p.outside) > 0 {
		s.resources = []stateResource{{&store.Scope{}, prefabfile.Definition(), unsafe.Pointer(&p.outside)}}
	}
	return &s
}

// LoadPrefab reads a saved prefab, or the entities of a whole snapshot, and adapts
// old types to those of g as [Load] does. It only reads g. A prefab has no place
// for resources, so they must be left out with [DropResources].
func LoadPrefab(r io.Reader, g *group.Group, opts ...LoadOption) (*Prefab, error) {
	p, err := loadPrefab(r, store.Open(g), newLoadConfig(opts))
	return p, public(err)
}

func loadPrefab(r io.Reader, g *store.Group, config *loadConfig) (*Prefab, error) {
	f, err := savefile.ReadOnly(r, config.limits)
	if err != nil {
		return nil, err
	}
	outside, err := prefabfile.TakeOutside(f, config.limits.Depth)
	if errors.Is(err, codec.ErrGrowth) {
		return nil, config.limits.OverMemory(f.Compressed)
	}
	if err != nil {
		return nil, explainLoading(err)
	}
	s, err := stageFile(f, g, config)
	if err != nil {
		return nil, err
	}
	if len(s.resources) > 0 {
		return nil, failf(ErrSchema, "a prefab has no place for the resource %q; load it with snapshot.DropResources(%[1]q)", s.resources[0].Name)
	}
	s.deliverReport(config)
	if !f.Partial {
		s.tables = withoutNotes(s.tables)
	}
	p := prefabOf(&state{partial: true, slots: slices.DeleteFunc(s.slots, entity.ID.IsZero), tables: s.tables, tags: s.tags})
	p.findReferences(func(e entity.ID) identity.ID { return outside[e] })
	return p, nil
}

// withoutNotes leaves out the library's own components, which a whole save has and a copy must not.
func withoutNotes(tables []stateTable) []stateTable {
	for i := range tables {
		tables[i].columns = slices.DeleteFunc(tables[i].columns, func(column stateColumn) bool { return column.Note })
	}
	return slices.DeleteFunc(tables, func(t stateTable) bool { return len(t.columns) == 0 })
}

// Instance is the entities that one import of a [Prefab] created.
type Instance struct {
	// Entities is in handle order, which is also the order of the originals.
	Entities []entity.ID
	// Cut lists the references that lead nowhere, as their entity was neither in the
	// prefab nor found in the group.
	Cut    []Reference
	prefab *Prefab
}

// Of returns the copy of an entity that the prefab was made from, or the zero ID.
func (in Instance) Of(original entity.ID) entity.ID {
	if in.prefab != nil {
		if slot, ok := in.prefab.slot(original); ok {
			return in.Entities[slot]
		}
	}
	return entity.ID{}
}

// Roots returns the entities that were imported without a parent among the others.
func (in Instance) Roots() []entity.ID {
	if in.prefab == nil {
		return nil
	}
	roots := slices.Clone(in.Entities)
	for i, t := range in.prefab.state.tables {
		column := slices.IndexFunc(t.columns, func(c stateColumn) bool { return c.Type == childOfType })
		for row := 0; column >= 0 && row < len(t.entities); row++ {
			if _, inside := in.prefab.slot((*group.ChildOf)(t.columns[column].at(row)).Parent); inside {
				roots[in.prefab.slots[i][row]] = entity.ID{}
			}
		}
	}
	return slices.DeleteFunc(roots, entity.ID.IsZero)
}

var childOfType = reflect.TypeFor[group.ChildOf]()
