package filejson

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
)

// order is what a document says about its tables.
type order struct {
	family map[string]int // of each component, from 1; the rest make up family 0
	rank   map[familyRow]int
}

type familyRow struct {
	family int
	id     entity.ID
}

// row is the components that one entity has in one family, ordered by name.
type row struct {
	id     entity.ID
	rank   int
	values []*jsontree.Value
}

func (p *packer) order(list *jsontree.Value) order {
	o := order{map[string]int{}, map[familyRow]int{}}
	for i, v := range p.items(list, jsontree.Array) {
		members := p.members(v, "components!", "entities")
		for _, name := range p.items(members["components"], jsontree.Array) {
			o.family[p.text(name)] = i + 1
		}
		rows := p.items(members["entities"], jsontree.Array)
		for position, id := range rows {
			o.rank[familyRow{i + 1, p.handle(id)}] = position - len(rows) // before the unlisted, at 0
		}
	}
	return o
}

func (p *packer) tables(o order) {
	tables := map[string][]row{}
	for _, e := range p.listed {
		for family, values := range p.byFamily(o, e.members["components"]) {
			var key string
			for _, v := range values {
				key += fmt.Sprintf("%q", v.Name)
			}
			tables[key] = append(tables[key], row{e.id, o.rank[familyRow{family, e.id}], values})
		}
	}
	used := map[string]*savefile.Type{}
	for _, key := range slices.Sorted(maps.Keys(tables)) {
		if p.err != nil {
			return
		}
		t := p.table(tables[key])
		for _, column := range t.Columns {
			used[column.Name] = column.Type
		}
		p.f.Tables = append(p.f.Tables, t)
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		p.f.Components = append(p.f.Components, used[name])
	}
	p.f.SortTables()
}

func (p *packer) byFamily(o order, components *jsontree.Value) map[int][]*jsontree.Value {
	families := map[int][]*jsontree.Value{}
	byName := func(a, b *jsontree.Value) int { return cmp.Compare(a.Name, b.Name) }
	for _, v := range slices.SortedFunc(slices.Values(p.items(components, jsontree.Object)), byName) {
		if p.types[v.Name] == nil && p.err == nil {
			p.failf(v, `no such component; "components" at the top describes %.300s`, fmt.Sprintf("%q", slices.Sorted(maps.Keys(p.types))))
		}
		families[o.family[v.Name]] = append(families[o.family[v.Name]], v)
	}
	return families
}

func (p *packer) table(rows []row) (t savefile.Table) {
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.rank, b.rank) })
	for _, r := range rows {
		t.Entities = append(t.Entities, r.id)
	}
	for i, first := range rows[0].values {
		typ := p.types[first.Name]
		column := codec.NewPacker(typ.Shape)
		for _, r := range rows {
			if data := p.value(typ.Shape, r.values[i]); p.err == nil {
				p.fail(r.values[i], column.Add(data))
			}
		}
		t.Columns = append(t.Columns, savefile.Column{Type: typ, Data: column.Append(nil)})
	}
	return t
}
