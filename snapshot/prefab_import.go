package snapshot

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// Import spawns a deep copy of the prefab's entities in g, or returns an error
// and changes nothing. On a replica they are local.
//
// A handle inside a component that named one of those entities now names its
// copy. Any other, but the zero ID, becomes one that is never alive.
func (p *Prefab) Import(g *group.Group) (Instance, error) {
	return (&importer{Instance: Instance{prefab: p}, group: store.Open(g)}).run()
}

// ImportLocal is [Prefab.Import] for entities that are never saved or sent.
func (p *Prefab) ImportLocal(g *group.Group) (Instance, error) {
	return (&importer{Instance: Instance{prefab: p}, group: store.Open(g), local: true}).run()
}

type importer struct {
	Instance
	group *store.Group
	local bool
	// cloning means that the prefab was just made from this group: its other
	// handles still hold, and its values are no one else's.
	cloning bool
	dead    map[entity.ID]entity.ID
}

func (im *importer) run() (Instance, error) {
	g := im.group
	g.RefuseInWatcher("snapshot", "import or clone entities")
	shared, local := g.Entities.Shared, g.Entities.Local
	im.reserve(&shared, &local)
	copies, err := im.stage()
	if err == nil {
		err = copies.checkLinks(g)
	}
	if err != nil {
		return Instance{}, public(err)
	}
	b := copies.batch(g, store.Importing)
	b.Shared, b.Local = &shared, &local
	g.Install(b)
	return im.Instance, nil
}

// reserve takes handles from copies of the group's ranges. It sorts them, so that
// siblings keep their order.
func (im *importer) reserve(shared, local *handle.Range) {
	im.Entities = make([]entity.ID, im.prefab.Len())
	for i, original := range im.prefab.state.slots {
		if im.local || im.group.Replica || original.IsLocal() {
			im.Entities[i] = local.Reserve(true)
		} else {
			im.Entities[i] = shared.Reserve(false)
		}
	}
	slices.SortFunc(im.Entities, entity.Compare)
}

// stage returns the prefab's state under the new handles.
func (im *importer) stage() (state, error) {
	from := im.prefab.state
	s := state{slots: im.Entities, tables: make([]stateTable, len(from.tables))}
	s.tags = slices.DeleteFunc(slices.Clone(from.tags), func(tag savefile.Tag) bool { return im.group.IsNote(tag.Name) })
	for i, t := range from.tables {
		s.tables[i] = stateTable{make([]entity.ID, len(t.entities)), slices.Clone(t.columns)}
		for row, slot := range im.prefab.slots[i] {
			s.tables[i].entities[row] = im.Entities[slot]
		}
		for j := range t.columns {
			if err := im.stageColumn(&s.tables[i].columns[j], t.entities); err != nil {
				return s, err
			}
		}
	}
	for i, tag := range s.tags {
		s.tags[i].Entities = make([]entity.ID, len(tag.Entities))
		for j, e := range tag.Entities {
			s.tags[i].Entities[j] = im.Of(e)
		}
	}
	return s, nil
}

func (im *importer) stageColumn(c *stateColumn, originals []entity.ID) error {
	c.component = im.group.ByType.Get(c.Type)
	if c.component == nil {
		return failf(ErrSchema, "the prefab has the component %q, but this group has no %v; declare it first", c.Name, c.Type)
	}
	n := len(originals)
	if !im.cloning && (c.Codec.HasReferences() || c.Codec.HasHandles()) {
		if err := detachValues(c.Definition, &c.values, n); err != nil {
			return err
		}
	}
	if err := c.Remap(c.values, n, im.remap); err != nil {
		return savefile.Locate("component", c.Name, originals, kindError{err, ErrValue})
	}
	return nil
}

// remap gives each outside handle a dead one of its own, as they may be the keys
// of one map. No entity ever has generation 0.
func (im *importer) remap(e entity.ID) entity.ID {
	if copied := im.Of(e); !copied.IsZero() {
		return copied
	}
	if im.cloning {
		return e
	}
	if im.dead == nil {
		im.dead = map[entity.ID]entity.ID{}
	}
	if _, known := im.dead[e]; !known {
		im.dead[e] = handle.New(uint32(len(im.dead)+1), 0)
	}
	return im.dead[e]
}
