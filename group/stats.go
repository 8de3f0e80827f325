package group

import "github.com/orrery/orrery/member"

// Stats describes a group.
type Stats struct {
	Entities      int // living, local ones included
	LocalEntities int
	FreeHandles   int // indices waiting to be used again
	Tags          int
	Channels      int            // the group's own, not its members'
	Resources     int            // likewise
	Worlds        []member.Stats // by index, then the built-in member if it has tables
}

// Stats returns the group's present size.
func (g *Group) Stats() Stats {
	core := &g.core
	stats := Stats{
		Entities:      core.Entities.Len(),
		LocalEntities: core.Entities.Local.Living,
		FreeHandles:   len(core.Entities.Shared.Free) + len(core.Entities.Local.Free),
		Tags:          len(core.Tags),
		Channels:      len(core.Scope.Channels),
		Resources:     core.Scope.PresentResources(),
	}
	for _, w := range g.Worlds() {
		stats.Worlds = append(stats.Worlds, w.Stats())
	}
	if builtIn := public(core.Worlds[0]).Stats(); len(builtIn.Tables) > 0 {
		stats.Worlds = append(stats.Worlds, builtIn)
	}
	return stats
}

// Compact gives memory back and returns how many empty tables it dropped. It is
// a structural change that alters no handle, value or order. Eight bytes stay
// for each free handle, so that old ones stay dead.
func (g *Group) Compact() (dropped int) {
	core := &g.core
	if core.Timeline.Watching() {
		mistake("Compact was called from a watcher; call it between operations")
	}
	for _, rows := range core.rows {
		dropped += rows.Compact()
	}
	core.compactions++
	core.placement = placement{}
	core.notes = nil
	for _, t := range core.Tags {
		t.Members.Trim()
	}
	core.Tagged.Trim()
	core.Entities.Trim()
	core.Moves.Trim()
	core.EmptyCaches()
	core.Population = core.Bump()
	return dropped
}
