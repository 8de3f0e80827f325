package snapshot

import "github.com/orrery/orrery/delta"

// Cursor returns the place that the player has reached. Once it is closed, a
// snapshot saved [WithCursor] of that can stand in for all that it has played:
// the records that are left follow on from it, if they are of format 1.
func (p *Player) Cursor() delta.Cursor { return p.cursor }
