package savefile

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/internal/wire"
)

// bodyParser reads maps whose keys come in a fixed order.
type bodyParser struct {
	wire.Reader
	f      *File
	limits Limits
	types  map[string]typeInfo
}

type typeInfo struct {
	*Type
	minRowSize uint64
}

func (f *File) parseBody(data []byte, limits Limits) error {
	p := bodyParser{wire.NewReader(data), f, limits, map[string]typeInfo{}}
	pairs := p.Map()
	if pairs != 7 && pairs != 8 {
		p.Failf("the body has %d keys", pairs)
	}
	f.Tick = p.key("tick").Uint()
	p.entities()
	p.each("components", p.component)
	p.each("tables", p.table)
	p.each("tags", p.tag)
	p.each("resources", p.resource)
	if pairs == 8 {
		f.Cursor = p.key("cursor").Item()
	}
	if err := p.End(); err != nil {
		return err
	}
	if err := limits.CheckTags(len(f.Tags), len(f.Slots)); err != nil {
		return err
	}
	return f.checkRows()
}

func (p *bodyParser) each(key string, read func()) {
	for n := p.key(key).Array(); n > 0 && p.Err() == nil; n-- {
		read()
	}
}

func (p *bodyParser) check(err error) {
	if err != nil {
		p.Fail(err)
	}
}

// spend comes before the memory is allocated. Over a whole body it adds up to [File.footprint].
func (p *bodyParser) spend(n int, size uintptr) {
	if p.f.Room.Spend(n, size) != nil {
		p.Fail(p.limits.OverMemory(p.f.Compressed))
	}
}

// ordered fails unless a name comes after the one before it, which also keeps
// it from coming twice.
func (p *bodyParser) ordered(before, name string) {
	if before >= name {
		p.Failf("%.60q is out of order, or comes twice", name)
	}
}

func (p *bodyParser) entities() {
	generations, width := p.generations()
	n := len(generations) / width
	ahead := p.Reader
	p.f.Partial = string(ahead.Text()) == "indices"
	p.check(p.limits.CheckIndex(uint64(max(n, 1) - 1)))
	p.spend(n, codec.EntitySize)
	if p.Err() != nil {
		return
	}
	slots, living := make([]entity.ID, n), 0
	for i := range slots {
		if generation := generationAt(generations, width, i); generation != 0 {
			slots[i] = handle.New(uint32(i), generation)
			living++
		}
	}
	p.f.Slots = slots
	if p.f.Partial {
		p.indices()
	} else {
		p.free()
	}
	p.check(p.limits.CheckEntities(living - len(p.f.Free)))
}

func (p *bodyParser) generations() (body []byte, width int) {
	ahead := p.key("generations").Reader
	elem := wire.Uint8
	if tag := ahead.Expect(wire.Tag); tag == uint64(wire.Uint16) || tag == uint64(wire.Uint32) {
		elem = wire.Elem(tag)
	}
	return p.Typed(elem), elem.Size()
}

func generationAt(body []byte, width, slot int) uint32 {
	switch width {
	case 1:
		return uint32(body[slot])
	case 2:
		return uint32(binary.LittleEndian.Uint16(body[2*slot:]))
	}
	return binary.LittleEndian.Uint32(body[4*slot:])
}

func (p *bodyParser) indices() {
	p.key("indices").ArrayOf(len(p.f.Slots))
	index := uint64(0)
	for i := 0; i < len(p.f.Slots) && p.Err() == nil; i++ {
		step := p.UintMax(math.MaxUint32)
		if step == 0 && i > 0 || p.f.Slots[i].IsZero() {
			p.Failf("slot %d has no entity of its own", i)
		}
		index += step
		p.check(p.limits.CheckIndex(index))
		p.f.Slots[i] = handle.New(uint32(index), p.f.Slots[i].Generation())
	}
}

func (p *bodyParser) free() {
	p.f.Free = p.slots("free")
	for _, e := range p.f.Free {
		if p.f.Slots[e.Index()].IsZero() {
			p.Failf("index %d is free twice", e.Index())
		}
		p.f.Slots[e.Index()] = entity.ID{}
	}
}

// slots reads a list of differences and returns the entities in those slots.
func (p *bodyParser) slots(key string) []entity.ID {
	n, all := p.key(key).Array(), p.f.Slots
	if n > len(all) {
		p.Failf("a list has %d entities, but the file has %d", n, len(all))
		return nil
	}
	p.spend(n, listedSize)
	if p.Err() != nil {
		return nil
	}
	entities, slot := make([]entity.ID, n), int64(0)
	var block [256]int64
	for i := 0; i < n; {
		for _, step := range p.Ints(block[:min(n-i, len(block))]) {
			slot += step
			if uint64(slot) >= uint64(len(all)) || all[slot].IsZero() {
				p.Failf("no entity is in slot %d", slot)
				return nil
			}
			entities[i] = all[slot]
			i++
		}
	}
	return entities
}

func (p *bodyParser) component() {
	p.mapOf(3)
	t := p.typeOf()
	if !utf8.ValidString(t.Name) {
		p.Failf("the name of a component, %.60q, is not UTF-8", t.Name)
	}
	if n := len(p.f.Components); n > 0 {
		p.ordered(p.f.Components[n-1].Name, t.Name)
	}
	if p.Err() == nil {
		p.f.Components = append(p.f.Components, t)
		p.types[t.Name] = typeInfo{t, t.Shape.MinRowSize()}
	}
}

func (p *bodyParser) table() {
	p.mapOf(2)
	t := Table{Entities: p.slots("slots")}
	for n := p.key("columns").Map(); n > 0 && p.Err() == nil; n-- {
		name, data := p.name(), p.Item()
		info, ok := p.types[name]
		switch {
		case !ok:
			p.Failf("a table has the component %.60q, which the file does not describe", name)
		case uint64(len(data)/max(len(t.Entities), 1)) < info.minRowSize:
			p.Failf("a column of %.60q is too short for %d rows", name, len(t.Entities))
		case len(t.Columns) > 0:
			p.ordered(t.Columns[len(t.Columns)-1].Name, name)
		}
		p.spend(len(t.Entities), listedSize)
		t.Columns = append(t.Columns, Column{Type: info.Type, Data: data})
	}
	if len(t.Entities) == 0 || len(t.Columns) == 0 {
		p.Failf("a table is empty")
	}
	p.f.Tables = append(p.f.Tables, t)
}

func (p *bodyParser) tag() {
	p.mapOf(2)
	tag := Tag{p.key("name").name(), p.slots("slots")}
	if n := len(p.f.Tags); n > 0 {
		p.ordered(p.f.Tags[n-1].Name, tag.Name)
	}
	for i := 1; i < len(tag.Entities); i++ {
		if tag.Entities[i-1].Index() >= tag.Entities[i].Index() {
			p.Failf("the entities of tag %.60q are out of order", tag.Name)
		}
	}
	p.spend(1, tagSize)
	p.f.Tags = append(p.f.Tags, tag)
}

func (p *bodyParser) resource() {
	p.mapOf(5)
	r := Resource{p.key("scope").name(), Value{p.typeOf(), p.key("value").Item()}}
	if n := len(p.f.Resources); n > 0 {
		if before := p.f.Resources[n-1]; before.Scope == r.Scope {
			p.ordered(before.Name, r.Name)
		} else {
			p.ordered(before.Scope, r.Scope)
		}
	}
	p.f.Resources = append(p.f.Resources, r)
}

func (p *bodyParser) mapOf(pairs int) {
	if n := p.Map(); n != pairs {
		p.Failf("a map has %d keys in place of %d", n, pairs)
	}
}

func (p *bodyParser) key(want string) *bodyParser {
	if got := p.Text(); string(got) != want {
		p.Failf("found the key %.40q in place of %q", got, want)
	}
	return p
}

func (p *bodyParser) name() string { return string(p.StringBytes()) }

func (p *bodyParser) typeOf() *Type {
	return &Type{p.key("name").name(), p.key("version").Uint(), codec.ReadShape(&p.key("shape").Reader)}
}
