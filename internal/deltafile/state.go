package deltafile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
)

// State is a recording as far as it has been played, without the game's Go types.
type State struct {
	Tick       uint64
	Components []*savefile.Type    // ordered by name
	Resources  []savefile.Resource // ordered by scope, then by name
	Allocator  handle.Range

	limits   savefile.Limits
	at       Header // To is the capture reached
	entities map[uint32]*savefile.Entity
	message  Message
	deltas   Expander
	unspent  int64 // bytes that may be added before all are counted again
}

// NewState starts from the snapshot of a recording, which must have a cursor.
func NewState(f *savefile.File, limits savefile.Limits) (*State, error) {
	entities, err := f.Entities(limits)
	if err != nil {
		return nil, err
	}
	s := &State{
		Tick: f.Tick, Components: slices.Clone(f.Components), Resources: slices.Clone(f.Resources),
		Allocator: handle.Range{Issued: uint32(len(f.Slots)), Free: slices.Clone(f.Free)},
		limits:    limits.WithDefaults(), entities: map[uint32]*savefile.Entity{},
	}
	for i, e := range entities {
		s.entities[e.ID.Index()] = &entities[i]
	}
	cursor := wire.NewReader(f.Cursor)
	cursor.ArrayOf(4)
	s.at = Header{Run: cursor.Uint(), Epoch: cursor.Uint(), Stream: cursor.Uint(), To: cursor.Uint()}
	return s, cursor.End()
}

// Entities returns the entities in handle order, or an error if the recorded
// allocator contradicts them.
func (s *State) Entities() ([]savefile.Entity, error) {
	var (
		all         []savefile.Entity
		generations []uint32
	)
	for _, index := range slices.Sorted(maps.Keys(s.entities)) {
		all, generations = append(all, *s.entities[index]), handle.Extend(generations, int(index)+1)
		generations[index] = s.entities[index].ID.Generation()
	}
	if !Fits(&s.Allocator, generations) {
		return nil, fmt.Errorf("%w: the recorded allocator would issue a handle that is in use", wire.ErrMalformed)
	}
	return all, nil
}

// Play checks a record and applies it. After an error s is of no use.
func (s *State) Play(record Record) error {
	m := &s.message
	if err := s.deltas.Parse(m, record.Delta, BoundsFor(s.limits, len(s.entities))); err != nil {
		return err
	}
	sameRun := m.Run == s.at.Run
	if sameRun && m.To <= s.at.To || m.From > 0 && (!sameRun || m.Epoch != s.at.Epoch || m.Stream != s.at.Stream || m.From > s.at.To) {
		return fmt.Errorf("%w: it does not follow what is before it", wire.ErrMalformed)
	}
	if err := record.Check(&s.Allocator, s.limits.Index); err != nil {
		return err
	}
	if uint64(m.Whole.End()) > record.Issued {
		return fmt.Errorf("%w: an entity has an index that was never issued", wire.ErrMalformed)
	}
	record.Apply(&s.Allocator)
	s.at, s.Tick = m.Header, m.Tick
	if err := s.spend(recordSize * int64(len(m.Generations))); err != nil {
		return err
	}
	s.playEntities()
	for i := range m.Components {
		if err := s.playComponent(&m.Components[i]); err != nil {
			return savefile.Locate("component", string(m.Components[i].Name), nil, err)
		}
	}
	for i := range m.Tags {
		if err := s.playTag(&m.Tags[i]); err != nil {
			return savefile.Locate("tag", string(m.Tags[i].Name), nil, err)
		}
	}
	for _, r := range m.Resources {
		if err := s.playResource(r); err != nil {
			return savefile.Locate("resource", string(r.Name), nil, err)
		}
	}
	return nil
}

func (s *State) playEntities() {
	m := &s.message
	if m.From == 0 {
		clear(s.entities)
		s.Resources = nil
	}
	for _, index := range m.Gone.All() {
		delete(s.entities, index)
	}
	for i, index := range m.Whole.All() {
		s.entities[index] = &savefile.Entity{ID: handle.New(index, m.Generations[i])}
	}
}

// place adds or replaces an item of a sorted list, or removes it if keep is false.
func place[T any](list []T, item T, keep bool, compare func(T, T) int) []T {
	at, found := slices.BinarySearchFunc(list, item, compare)
	end := at
	if found {
		end++
	}
	if keep {
		return slices.Replace(list, at, end, item)
	}
	return slices.Delete(list, at, end)
}

// edit calls lose for the living entities that a section takes from, and returns
// those that it gives to.
func (s *State) edit(section *Section, lose func(*savefile.Entity)) (gaining []*savefile.Entity, err error) {
	for _, index := range section.Removed.All() {
		if e := s.entities[index]; e != nil {
			lose(e)
		}
	}
	for _, index := range section.Set.All() {
		if s.entities[index] == nil {
			return nil, fmt.Errorf("%w: there is no entity at index %d", wire.ErrMalformed, index)
		}
		gaining = append(gaining, s.entities[index])
	}
	return gaining, nil
}

func (s *State) playComponent(section *Section) error {
	t, err := section.Described()
	if err != nil {
		return err
	}
	s.Components = place(s.Components, t, true, func(a, b *savefile.Type) int { return strings.Compare(a.Name, b.Name) })
	byName := func(a, b savefile.Value) int { return strings.Compare(a.Name, b.Name) }
	gaining, err := s.edit(section, func(e *savefile.Entity) { e.Components = place(e.Components, savefile.Value{Type: t}, false, byName) })
	if err != nil {
		return err
	}
	values := wire.NewReader(section.Values)
	return t.Shape.Rows(&values, len(gaining), func(row int, data []byte) error {
		e := gaining[row]
		e.Components = place(e.Components, savefile.Value{Type: t, Data: slices.Clone(data)}, true, byName)
		return cmp.Or(t.Shape.Check(data, s.limits.Depth), s.spend(recordSize+int64(len(data))))
	})
}

func (s *State) playTag(section *Section) error {
	name := string(section.Name)
	gaining, err := s.edit(section, func(e *savefile.Entity) { e.Tags = place(e.Tags, name, false, strings.Compare) })
	for _, e := range gaining {
		e.Tags = place(e.Tags, name, true, strings.Compare)
	}
	return cmp.Or(err, s.spend(recordSize*int64(len(gaining))))
}

func (s *State) playResource(r Resource) error {
	t, err := r.Described()
	if err == nil && r.Value != nil {
		err = t.Shape.Check(r.Value, s.limits.Depth)
	}
	if err == nil {
		resource := savefile.Resource{Scope: string(r.Scope), Value: savefile.Value{Type: t, Data: slices.Clone(r.Value)}}
		s.Resources = place(s.Resources, resource, r.Value != nil, savefile.CompareResources)
	}
	return err
}

// Described returns t as a snapshot has it. A recording describes every type.
func (t Type) Described() (*savefile.Type, error) {
	d, err := ParseDescription(t.Description)
	if err != nil {
		return nil, fmt.Errorf("the description of %.80q: %w", t.Name, err)
	}
	return &savefile.Type{Name: string(t.Name), Version: d.Version, Shape: d.Shape}, nil
}

// recordSize is about the memory of an entity, a value or a tag, apart from its bytes.
const recordSize = 64

// spend bounds the memory of the entities. It does not follow what records take away:
// it counts everything again each time an eighth of the limit has been added.
func (s *State) spend(bytes int64) error {
	s.unspent -= bytes
	if s.unspent >= 0 {
		return nil
	}
	limit, held := s.limits.MemoryFor(false), bytes
	for _, e := range s.entities {
		held += recordSize * int64(1+len(e.Components)+len(e.Tags))
		for _, v := range e.Components {
			held += int64(len(v.Data))
		}
	}
	if held > limit {
		return s.limits.OverMemory(false)
	}
	s.unspent = limit / 8
	return nil
}
