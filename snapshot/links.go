package snapshot

import (
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
)

// checkLinks returns an error if the staged state holds a cycle that a relation of g forbids.
func (s *state) checkLinks(g *store.Group) error {
	rows := state{tables: s.tables} // a batch with tags would create them
	if err := links.CheckAlone(g, rows.batch(g, store.Loading)); err != nil {
		return kindError{err, ErrValue}
	}
	return nil
}
