package snapshot

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// typeName is what a file calls a component, a resource or a tag.
type typeName struct {
	role store.Role
	name string
}

// stager finds a home in a group for each thing in a file, and decodes it.
type stager struct {
	*state
	group     *store.Group
	config    *loadConfig
	noted     map[Adaptation]bool
	taken     map[homeKey]string
	file      *savefile.File  // whose Room is what is left of Limits.Memory
	converted codec.Allowance // what is left of Limits.Decompressed, for values of older types
}

// homeKey is a place that only one saved name may load into.
type homeKey struct {
	scope      *store.Scope
	definition *store.Definition
}

// columnHome is where a saved component goes, and how.
type columnHome struct {
	component *store.Component
	upgrade   *codec.Upgrade
}

// stageFile decodes f for g, which it only reads. The state keeps f's lists of
// entities, but none of its bytes unless config.leavePacked is set.
func stageFile(f *savefile.File, g *store.Group, config *loadConfig) (*state, error) {
	s := stager{
		state: &state{tick: f.Tick, partial: f.Partial, slots: f.Slots, free: f.Free},
		group: g, config: config, noted: map[Adaptation]bool{}, taken: map[homeKey]string{},
		file: f, converted: codec.Allowance(max(config.limits.Decompressed, 0)),
	}
	homes, err := s.componentHomes(f.Components)
	if err != nil {
		return nil, err
	}
	for _, t := range f.Tables {
		if err := s.table(t, homes); err != nil {
			return nil, err
		}
	}
	for _, r := range f.Resources {
		if err := s.resource(r); err != nil {
			return nil, err
		}
	}
	return s.state, s.stageTags(f.Tags)
}

func (s *stager) note(role store.Role, name string, changes ...codec.Change) {
	for _, c := range changes {
		a := Adaptation{Action(c.Action), role.String(), name, c.Path, c.From, c.To}
		if !s.noted[a] { // a resource may be in several scopes
			s.noted[a], s.report = true, append(s.report, a)
		}
	}
}

func (s *stager) drops(role store.Role, name string) bool {
	if s.config.dropped[typeName{role, name}] {
		s.note(role, name, codec.Change{Action: codec.Dropped})
		return true
	}
	return false
}

// definitionNamed returns the definition that has a saved name, or had it, or nil.
func definitionNamed(definitions []*store.Definition, name string) *store.Definition {
	i := slices.IndexFunc(definitions, func(d *store.Definition) bool { return d.Name == name })
	if i < 0 {
		i = slices.IndexFunc(definitions, func(d *store.Definition) bool { return slices.Contains(d.Formerly, name) })
	}
	if i < 0 {
		return nil
	}
	return definitions[i]
}

var dropOptions = [...]string{
	store.AsComponent: "snapshot.DropComponents", store.AsResource: "snapshot.DropResources", store.AsTag: "snapshot.DropTags",
}

// claim checks that d, which may be nil, can take what was saved under name.
func (s *stager) claim(role store.Role, name string, scope *store.Scope, d *store.Definition) error {
	key, drop := homeKey{scope, d}, dropOptions[role]
	switch other, taken := s.taken[key]; {
	case d == nil:
		return failf(ErrSchema, "%v %.80q is not declared; declare it, give its new name member.Formerly(%.80[2]q), or load with %[3]s(%.80[2]q)", role, name, drop)
	case d.Transient:
		return failf(ErrSchema, "%v %q is now transient; load with %s(%[2]q)", role, name, drop)
	case taken && role != store.AsTag:
		return failf(ErrSchema, "%vs %q and %q would both load as %q; leave one out with %s", role, other, name, d.Name, drop)
	}
	if s.taken[key] = name; name != d.Name {
		s.note(role, d.Name, codec.Change{Action: codec.Renamed, From: name, To: d.Name})
	}
	return nil
}

func (s *stager) upgrade(saved *savefile.Type, d *store.Definition) (*codec.Upgrade, error) {
	u, err := d.Codec.Upgrade(saved.Shape, saved.Version, &d.Evolution)
	if err != nil {
		return nil, explainLoading(savefile.Locate(d.Role.String(), d.Name, nil, err))
	}
	s.note(d.Role, d.Name, u.Changes...)
	return u, nil
}

func declaredComponents(g *store.Group) (declared []*store.Definition) {
	for _, c := range g.Components {
		if c.Declared {
			declared = append(declared, c.Definition)
		}
	}
	return declared
}

// componentHomes has no entry for a component that is dropped.
func (s *stager) componentHomes(saved []*savefile.Type) (map[*savefile.Type]columnHome, error) {
	declared := declaredComponents(s.group)
	homes := map[*savefile.Type]columnHome{}
	for _, t := range saved {
		if s.drops(store.AsComponent, t.Name) {
			continue
		}
		d := definitionNamed(declared, t.Name)
		if err := s.claim(store.AsComponent, t.Name, nil, d); err != nil {
			return nil, err
		}
		u, err := s.upgrade(t, d)
		if err != nil {
			return nil, err
		}
		homes[t] = columnHome{s.group.ByType.Get(d.Type), u}
	}
	return homes, nil
}

func (s *stager) table(saved savefile.Table, homes map[*savefile.Type]columnHome) error {
	t := stateTable{entities: saved.Entities}
	for _, column := range saved.Columns {
		home, ok := homes[column.Type]
		if !ok {
			continue
		}
		staged, err := s.column(home, column.Data, len(saved.Entities))
		if err != nil {
			return explainLoading(savefile.Locate("component", staged.Name, saved.Entities, err))
		}
		t.columns = append(t.columns, staged)
	}
	if len(t.columns) > 0 {
		sortColumns(t.columns) // a rename may have changed their order
		s.tables = append(s.tables, t)
	}
	return nil
}

func (s *stager) column(home columnHome, data []byte, rows int) (stateColumn, error) {
	c := stateColumn{component: home.component, Definition: home.component.Definition}
	r := wire.NewReader(data)
	err := s.within(home.upgrade, rows, c.Codec.Size(), func() (err error) {
		if home.upgrade.Direct() && c.Codec.Fixed() && s.config.leavePacked {
			c.packed, err = c.Codec.CheckPacked(&r, rows)
			return err
		}
		c.values = allocateValues(c.Type, rows)
		return home.upgrade.ReadColumn(&r, c.values, rows, s.config.limits.Depth)
	})
	return c, err
}

// within calls decode, which makes n values of a size through u, under the limits on memory.
func (s *stager) within(u *codec.Upgrade, n int, size uintptr, decode func() error) error {
	allowed := s.file.Room
	if !u.Direct() {
		allowed = min(allowed, s.converted)
	}
	u.Allowance = new(allowed)
	err := u.Allowance.Spend(n, size)
	if err == nil {
		err = decode()
	}
	if errors.Is(err, codec.ErrGrowth) && allowed == s.file.Room {
		return s.config.limits.OverMemory(s.file.Compressed)
	}
	s.file.Room -= allowed - *u.Allowance
	if !u.Direct() {
		s.converted -= allowed - *u.Allowance
	}
	return err
}

func (s *stager) resource(saved savefile.Resource) error {
	if s.drops(store.AsResource, saved.Name) {
		return nil
	}
	scopes := slices.Collect(s.group.Scopes())
	i := slices.IndexFunc(scopes, func(scope *store.Scope) bool { return scope.Name == saved.Scope })
	if i < 0 {
		return failf(ErrSchema, "resource %.80q belongs to the world %.80q; add that world first, or load with snapshot.DropResources(%.80[1]q)", saved.Name, saved.Scope)
	}
	d := definitionNamed(s.group.Resources, saved.Name)
	if err := s.claim(store.AsResource, saved.Name, scopes[i], d); err != nil {
		return err
	}
	u, err := s.upgrade(saved.Type, d)
	if err != nil {
		return err
	}
	value := allocateValues(d.Type, 1)
	decode := func() error { return u.Decode(saved.Data, value, s.config.limits.Depth) }
	if err := s.within(u, 1, d.Codec.Size(), decode); err != nil {
		return explainLoading(savefile.Locate("resource", d.Name, nil, err))
	}
	s.resources = append(s.resources, stateResource{scopes[i], d, value})
	return nil
}

// stageTags merges tags that now have one name, and keeps the names of unknown ones.
func (s *stager) stageTags(saved []savefile.Tag) error {
	former, position := formerTagNames(s.group), map[string]int{}
	for _, tag := range saved {
		if s.drops(store.AsTag, tag.Name) {
			continue
		}
		d := former[tag.Name]
		if known := s.group.TagNamed(tag.Name); known != nil && (known.Declared || d == nil) {
			d = known.Definition
		}
		if d != nil {
			if err := s.claim(store.AsTag, tag.Name, nil, d); err != nil {
				return err
			}
			tag.Name = d.Name
		}
		if i, ok := position[tag.Name]; ok {
			all := slices.Concat(s.tags[i].Entities, tag.Entities)
			slices.SortFunc(all, entity.Compare)
			s.tags[i].Entities = slices.Compact(all)
		} else {
			position[tag.Name], s.tags = len(s.tags), append(s.tags, tag)
		}
	}
	return nil
}

// formerTagNames includes the name that each marker went by before it was declared.
func formerTagNames(g *store.Group) map[string]*store.Definition {
	former := map[string]*store.Definition{}
	for _, tag := range g.Tags {
		if tag.Declared {
			undeclared := store.Undeclared(store.AsTag, tag.Type).Name
			former[undeclared] = cmp.Or(former[undeclared], tag.Definition)
		}
		for _, name := range tag.Formerly {
			former[name] = tag.Definition
		}
	}
	return former
}
