package cluster

import (
	"errors"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/snapshot"
)

// refusedMove is a [Move] that could not begin. It waits in the books for the next tick,
// so the game hears of it under whichever owner plays that.
type refusedMove struct {
	Entity       entity.ID
	Zone, Player string
	Reason       string
	Cause        int // one more than an index of moveCauses, or zero
}

// moveCauses are the errors that a stored reason still wraps. Add only at the end.
var moveCauses = []error{ErrName, ErrMoved, snapshot.ErrLimit, snapshot.ErrValue, snapshot.ErrDead, snapshot.ErrUndeclared, snapshot.ErrLocalHandle}

func (c *courier) refuse(move Move, reason error) {
	if move.Entity.IsLocal() { // no other owner will have it, and its handle cannot be stored
		c.giveBack(Returned{move.Entity, move.Zone, move.Player, reason})
		return
	}
	index := slices.IndexFunc(moveCauses, func(cause error) bool { return errors.Is(reason, cause) })
	c.group.Spawn(refusedMove{Entity: move.Entity, Zone: move.Zone, Player: move.Player, Reason: reason.Error(), Cause: index + 1})
}

func (r refusedMove) Error() string { return r.Reason }

func (r refusedMove) Unwrap() error {
	if r.Cause < 1 || r.Cause > len(moveCauses) {
		return nil
	}
	return moveCauses[r.Cause-1]
}

// returnRefused tells the game of the moves that the last tick could not begin.
func (c *courier) returnRefused() {
	var told []entity.ID
	for e, row := range c.refused.All() {
		r := row.Get().Get()
		c.giveBack(Returned{r.Entity, r.Zone, r.Player, r})
		told = append(told, e)
	}
	c.group.DespawnAll(told)
}
