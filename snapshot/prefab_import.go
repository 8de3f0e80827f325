package snapshot

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// Import spawns a deep copy of the prefab's entities in g, or returns an error
// and changes nothing. On a replica they are local.
//
// A handle inside a component that named one of those entities now names its copy.
// One that named an entity with an [identity.ID] now names the entity of g that has
// it. Any other, but the zero ID, becomes one that is never alive, and is listed in
// [Instance.Cut]. The copies keep their ids, and one that g has already is
// [identity.ErrTaken].
func (p *Prefab) Import(g *group.Group) (Instance, error) { return p.ImportWith(g, ImportOptions{}) }

// ImportLocal is [Prefab.Import] for entities that are never saved or sent.
func (p *Prefab) ImportLocal(g *group.Group) (Instance, error) {
	return p.ImportWith(g, ImportOptions{Local: true})
}

// ImportOptions adjust [Prefab.ImportWith]. Their functions run before the import
// changes anything, and may themselves change the group.
type ImportOptions struct {
	// Local makes entities that are never saved or sent.
	Local bool
	// FreshID, such as [identity.New], replaces each id that the group has already.
	FreshID func() identity.ID
	// Resolve is asked once about each outside entity that was not found by its id,
	// which is empty if it had none. It returns the entity that takes its place, or
	// the zero ID to cut the references.
	Resolve func(original entity.ID, id identity.ID) entity.ID
}

// ImportWith is [Prefab.Import] with options.
func (p *Prefab) ImportWith(g *group.Group, options ImportOptions) (Instance, error) {
	return (&importer{Instance: Instance{prefab: p}, ImportOptions: options, public: g, group: store.Open(g)}).run()
}

type importer struct {
	Instance
	ImportOptions
	public *group.Group
	group  *store.Group
	// cloning means that the prefab was just made from this group: its other
	// handles still hold, and its values are no one else's.
	cloning  bool
	targets  map[entity.ID]entity.ID   // what each outside handle becomes
	freshIDs map[entity.ID]identity.ID // by original
}

func (im *importer) run() (Instance, error) {
	g := im.group
	g.RefuseInWatcher("snapshot", "import or clone entities")
	im.Local = im.Local || g.Replica
	if err := im.resolveReferences(); err != nil {
		return Instance{}, public(err)
	}
	if err := im.claimIDs(); err != nil {
		return Instance{}, public(err)
	}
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
	im.listCut()
	return im.Instance, nil
}

// reserve takes handles from copies of the group's ranges. It sorts them, so that
// siblings keep their order.
func (im *importer) reserve(shared, local *handle.Range) {
	im.Entities = make([]entity.ID, im.prefab.Len())
	for i, original := range im.prefab.state.slots {
		if im.Local || original.IsLocal() {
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
	renews := c.Type == idType && len(im.freshIDs) > 0
	if !im.cloning && (renews || c.Codec.HasReferences() || c.Codec.HasHandles()) {
		if err := detachValues(c.Definition, &c.values, n); err != nil {
			return err
		}
	}
	if renews {
		im.renewIDs(*c, originals)
	}
	if err := c.Remap(c.values, n, im.remap); err != nil {
		return savefile.Locate("component", c.Name, originals, kindError{err, ErrValue})
	}
	return nil
}

func (im *importer) remap(e entity.ID) entity.ID {
	if copied := im.Of(e); !copied.IsZero() {
		return copied
	}
	if im.cloning {
		return e
	}
	return im.targets[e]
}
