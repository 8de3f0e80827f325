package store

// A loop stamps its rows before its body writes them. If the body then looks for
// changes, that reader has passed those stamps, and the loop stamps again as it goes
// on or ends. A loop that panics does neither, so the end of the tick does it instead.

// writers is the loops that have begun to write a component and have not ended.
type writers struct {
	loops int
	since Stamp // of the earliest
}

// BeginWriting records that a loop with that stamp writes c.
func (c *Component) BeginWriting(at Stamp) {
	if c.writers.loops == 0 {
		c.writers.since = at
	}
	c.writers.loops++
}

// EndWriting records that such a loop has ended.
func (c *Component) EndWriting() { c.writers.loops = max(c.writers.loops-1, 0) }

// SettleWrites stamps again what the loops that have not ended may have written.
func (g *Group) SettleWrites() {
	for _, c := range g.Components {
		if c.writers.loops > 0 {
			c.writers.loops = 0
			c.Restamp(c.writers.since)
		}
	}
}

// Restamp marks as written now the rows with a stamp from since on, if a reader has passed since.
func (c *Component) Restamp(since Stamp) {
	if c.World == nil || c.ReadAt() <= since {
		return
	}
	now := c.World.Group.Clock.Now()
	for _, column := range c.Columns {
		if column == nil {
			continue
		}
		for lo, hi := range column.Written.Since(since-1, column.Table.Len()) {
			for row := lo; row < hi; row++ {
				if !column.Written.At(row).WasTold() {
					column.Written.Mark(row, now)
				}
			}
		}
	}
}
