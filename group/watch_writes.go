package group

import (
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// ReportWrites tells [OnSet] watchers of the values written through Mut or a
// query since the last report. Step calls it.
func (g *Group) ReportWrites() {
	core := &g.core
	if len(core.setters) == 0 || core.Timeline.Watching() {
		return
	}
	core.begin()
	for _, setter := range core.setters {
		setter.report()
	}
	core.end()
}

// setWatch is an OnSet watcher with its position among the writes.
type setWatch struct {
	*watcher
	position store.Stamp
	written  []*store.Column // scratch
}

func (g *core) addSetter(w *watcher) {
	g.Track(w.Component, false)
	w.Component.Watched = true
	setter := &setWatch{watcher: w, position: g.Clock.Advance()}
	w.Component.MarkRead(setter.position)
	g.setters = append(slices.Clip(g.setters), setter)
}

// removeSetter replaces the list, as a report may be ranging over it.
func (g *core) removeSetter(w *watcher) {
	g.setters = slices.DeleteFunc(slices.Clone(g.setters), func(s *setWatch) bool { return s.watcher == w })
	w.Component.Watched = slices.ContainsFunc(g.setters, func(s *setWatch) bool { return s.Component == w.Component })
}

func (s *setWatch) report() {
	c, since := s.Component, s.position
	s.position = s.group.Clock.Advance()
	c.MarkRead(s.position)
	for column := range c.WrittenSince(since) {
		s.written = append(s.written, column)
	}
	slices.SortFunc(s.written, func(a, b *store.Column) int { return store.CompareTables(a.Table, b.Table) })
	for _, column := range s.written {
		for lo, hi := range column.Written.Since(since, column.Table.Len()) {
			for row := lo; row < hi; row++ {
				// What a watcher writes meanwhile is later than position, and waits for the next report.
				if at := column.Written.At(row); !at.WasTold() && at < s.position {
					s.run(column.Table.Entities[row])
				}
			}
		}
	}
	clear(s.written)
	s.written = s.written[:0]
}
