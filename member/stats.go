package member

import (
	"unsafe"

	"github.com/orrery/orrery/archetype"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// Stats describes one member world.
type Stats struct {
	Name       string
	Components int // registered types
	Rows       int
	Bytes      int // of the tables, and of the index from entities to rows
	Channels   int
	Resources  int
	Tables     []archetype.Stats // in the order of iteration, empty ones included
}

// Stats returns the world's present size.
func (w *World) Stats() Stats {
	r := &w.rows
	stats := Stats{
		Name: r.Name, Components: len(r.Components), Rows: r.Rows,
		Channels: len(r.Scope.Channels), Resources: r.Scope.PresentResources(),
		Bytes: (len(r.Locations.Shared) + len(r.Locations.Local)) * int(unsafe.Sizeof(store.Location{})),
	}
	for _, t := range r.Tables.Ordered {
		table := tableStats(t)
		stats.Tables = append(stats.Tables, table)
		stats.Bytes += table.Bytes
	}
	return stats
}

func tableStats(t *store.Table) archetype.Stats {
	stats := archetype.Stats{Components: t.AppendNames(nil), Local: t.Local, Rows: t.Len(), Capacity: cap(t.Entities)}
	stats.Bytes = stats.Capacity * int(unsafe.Sizeof(entity.ID{}))
	for _, column := range t.Columns {
		stats.Bytes += stats.Capacity*int(column.Size) + column.Written.Bytes() + column.Added.Bytes()
	}
	return stats
}
