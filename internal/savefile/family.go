package savefile

import "fmt"

// Families sorts the tables into sets that are linked by shared components. A
// family comes from one member world, so it has an entity at most once.
func (f *File) Families() [][]*Table {
	parent := map[*Type]*Type{}
	root := func(t *Type) *Type {
		for parent[t] != nil {
			if above := parent[parent[t]]; above != nil {
				parent[t] = above
			}
			t = parent[t]
		}
		return t
	}
	for _, t := range f.Tables {
		for _, column := range t.Columns[1:] {
			if a, b := root(t.Columns[0].Type), root(column.Type); a != b {
				parent[b] = a
			}
		}
	}
	var families [][]*Table
	position := map[*Type]int{}
	for i := range f.Tables {
		key := root(f.Tables[i].Columns[0].Type)
		if _, ok := position[key]; !ok {
			position[key], families = len(families), append(families, nil)
		}
		families[position[key]] = append(families[position[key]], &f.Tables[i])
	}
	return families
}

// checkRows makes sure that no entity has a component twice.
func (f *File) checkRows() error {
	seen := make([]uint64, len(f.Slots)/64+1)
	families := f.Families()
	for i, family := range families {
		for _, t := range family {
			for _, e := range t.Entities {
				slot := uint(e.Index())
				if f.Partial {
					slot = uint(f.Slot(e))
				}
				if seen[slot/64]&(1<<(slot%64)) != 0 {
					return fmt.Errorf("%w: entity %v has two rows where it can have one", ErrCorrupt, e)
				}
				seen[slot/64] |= 1 << (slot % 64)
			}
		}
		if i < len(families)-1 {
			f.forget(seen, family)
		}
	}
	return nil
}

// forget clears the marks of one family, in time that follows its size.
func (f *File) forget(seen []uint64, family []*Table) {
	for _, t := range family {
		if len(t.Entities) >= len(seen) {
			clear(seen)
			return
		}
		for _, e := range t.Entities {
			seen[f.Slot(e)/64] = 0
		}
	}
}
