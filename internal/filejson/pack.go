package filejson

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
)

// Pack makes a file from a document as [Dump] writes it, perhaps
// edited. An entity without an id gets a new index. The order and the allocator
// are hints, in which what no longer applies is skipped. A mistake is a
// [*jsontree.Error], and so is each warning about a handle that names nothing.
func Pack(text []byte, limits savefile.Limits) (f *savefile.File, warnings []error, err error) {
	const spareIndices = 1 << 20
	room := codec.Allowance(max(limits.MemoryFor(false), 0))
	root, err := jsonfile.Parse(text, &room)
	if errors.Is(err, codec.ErrGrowth) {
		err = limits.OverMemory(false)
	}
	if err != nil {
		return nil, nil, err
	}
	p := packer{f: &savefile.File{}, limits: limits.WithDefaults(), types: map[string]*savefile.Type{}, indices: spareIndices + len(text)}
	p.values.Spare = int(min(valuejson.DefaultSpare+64*uint64(len(text)), uint64(room), math.MaxInt))
	p.f.Format = p.number(root.Member("format"))
	if p.f.Format > savefile.Version {
		p.fail(root.Member("format"), fmt.Errorf("%w: this program reads up to format %d", savefile.ErrNewer, savefile.Version))
	}
	top := p.members(root, "format", "tick", "compressed", "partial", "header", "components",
		"entities!", "resources", "order", "allocator", "cursor")
	p.f.Tick, p.f.Compressed, p.f.Partial = p.number(top["tick"]), p.flag(top["compressed"]), p.flag(top["partial"])
	p.f.Cursor = p.value(cborShape, top["cursor"])
	if header := top["header"]; header != nil && header.Kind != jsontree.Null {
		p.f.Header = new(p.described(savefile.HeaderName, p.members(header, "version", "shape!", "value!")))
	}
	for _, v := range p.items(top["components"], jsontree.Object) {
		p.types[v.Name] = p.typeOf(v.Name, p.members(v, "version", "shape!"))
	}
	p.entities(top["entities"], top["allocator"])
	order := p.order(top["order"])
	references := newReferences(p.f)
	p.values.Handle = references.read
	p.resources(top["resources"])
	p.tables(order)
	if p.err != nil {
		return nil, nil, p.err
	}
	return p.f, references.warnings(), nil
}

type packer struct {
	document
	f       *savefile.File
	limits  savefile.Limits
	indices int // the most that a document of this size may use
	types   map[string]*savefile.Type
	listed  []listedEntity // in handle order
}

type listedEntity struct {
	id      entity.ID
	at      *jsontree.Value
	members map[string]*jsontree.Value
}

// reach checks an index that the file must have room for.
func (p *packer) reach(at *jsontree.Value, index uint64) {
	p.fail(at, p.limits.CheckIndex(index))
	if !p.f.Partial && index >= uint64(p.indices) {
		p.fail(at, fmt.Errorf("%w: index %d would leave more unused indices than a document of this size may", savefile.ErrLimit, index))
	}
}

func (p *packer) entities(list, allocator *jsontree.Value) {
	hints := p.members(allocator, "issued", "free")
	issued := p.number(hints["issued"])
	if issued > 0 {
		p.reach(hints["issued"], issued-1)
	}
	claim := func(at *jsontree.Value) entity.ID {
		e := p.handle(at)
		p.reach(at, uint64(e.Index()))
		issued = max(issued, uint64(e.Index())+1)
		return e
	}
	for _, v := range p.items(hints["free"], jsontree.Array) {
		p.f.Free = append(p.f.Free, claim(v))
	}
	for _, v := range p.items(list, jsontree.Array) {
		e := listedEntity{at: v, members: p.members(v, "id", "tags", "components")}
		if id := e.members["id"]; id != nil {
			e.id = claim(id)
		}
		p.listed = append(p.listed, e)
	}
	for i, e := range p.listed {
		if e.id.IsZero() {
			p.reach(e.at, issued)
			p.listed[i].id = handle.New(uint32(issued), p.newGeneration())
			issued++
		}
	}
	p.fail(list, p.limits.CheckEntities(len(p.listed)))
	if p.err == nil {
		p.fillSlots(int(issued))
		p.tags()
	}
}

// newGeneration is for an entity without an id. A prefab's values may hold handles
// of entities that were left out, and a new entity must not answer to one of those.
func (p *packer) newGeneration() uint32 {
	if p.f.Partial {
		return math.MaxUint32
	}
	return 1
}

func (p *packer) fillSlots(issued int) {
	slices.SortStableFunc(p.listed, func(a, b listedEntity) int { return cmp.Compare(a.id.Index(), b.id.Index()) })
	taken := map[uint32]bool{}
	if !p.f.Partial {
		p.f.Slots = make([]entity.ID, issued)
	}
	for i, e := range p.listed {
		if taken[e.id.Index()] {
			p.failf(e.at, `index %d is also that of the entity at line %d; leave "id" out to get a new one`, e.id.Index(), p.listed[i-1].at.Line)
		}
		taken[e.id.Index()] = true
		if p.f.Partial {
			p.f.Slots = append(p.f.Slots, e.id)
		} else {
			p.f.Slots[e.id.Index()] = e.id
		}
	}
	p.f.Free = slices.DeleteFunc(p.f.Free, func(e entity.ID) bool {
		stale := p.f.Partial || taken[e.Index()]
		taken[e.Index()] = true
		return stale
	})
}

func (p *packer) tags() {
	members := map[string][]entity.ID{}
	for _, e := range p.listed {
		for _, v := range p.items(e.members["tags"], jsontree.Array) {
			name := p.text(v)
			members[name] = append(members[name], e.id)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		p.f.Tags = append(p.f.Tags, savefile.Tag{Name: name, Entities: slices.Compact(members[name])})
	}
}

func (p *packer) resources(list *jsontree.Value) {
	seen := map[[2]string]bool{}
	for _, v := range p.items(list, jsontree.Array) {
		members := p.members(v, "name!", "scope", "version", "shape!", "value!")
		r := savefile.Resource{Scope: p.text(members["scope"]), Value: p.described(p.text(members["name"]), members)}
		if seen[[2]string{r.Scope, r.Name}] {
			p.failf(v, "resource %.60q is given twice", r.Name)
		}
		seen[[2]string{r.Scope, r.Name}] = true
		p.f.Resources = append(p.f.Resources, r)
	}
	p.f.SortResources()
}
