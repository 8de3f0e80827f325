package snapshot

import (
	"cmp"
	"errors"
	"math"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// replayLimits returns the limits of the replica that plays a recording.
func replayLimits(l savefile.Limits) delta.Limits {
	return delta.Limits{
		Bytes: int(max(l.Bytes, l.Decompressed)), Index: l.Index,
		Tags: math.MaxInt, TagBytes: int(min(l.TagBytes, math.MaxInt)), Memory: int(min(l.MemoryFor(false), math.MaxInt)),
	}
}

// recordChecker refuses a record that a [Player] would refuse under the same limits.
type recordChecker struct {
	group   *store.Group
	limits  savefile.Limits
	tags    map[string]bool // that the player's group has by now
	message deltafile.Message
	deltas  deltafile.Expander
}

func newRecordChecker(g *store.Group, limits savefile.Limits) recordChecker {
	c := recordChecker{group: g, limits: limits, tags: map[string]bool{}}
	for _, tag := range g.Tags {
		if tag.Declared || tag.Members.Shared.Count > 0 {
			c.tags[tag.Name] = true
		}
	}
	return c
}

// check takes the number of indices that were in use at the record before.
func (c *recordChecker) check(r deltafile.Record, issued uint32) error {
	if size := max(len(r.Delta), len(r.Phase), len(r.Freed)); int64(size) > c.limits.Bytes {
		return failf(ErrLimit, "a record takes %d bytes, and Limits.Bytes is %d", size, c.limits.Bytes)
	}
	if err := cmp.Or(c.limits.CheckIndex(max(r.Issued, 1)-1), c.parse(r.Delta, issued)); err != nil {
		return err
	}
	if err := c.checkMemory(max(len(r.Delta), c.deltas.Expanded())); err != nil {
		return err
	}
	if err := c.checkTags(max(int(issued), int(r.Issued))); err != nil {
		return err
	}
	c.deltas.Commit(c.message.To, 0)
	return nil
}

func (c *recordChecker) parse(data []byte, issued uint32) error {
	body, err := c.message.ParseHeader(data)
	if err == nil {
		err = c.deltas.ParseBody(&c.message, &body, deltafile.BoundsFor(c.limits, int(issued)))
	}
	return fromDelta(err)
}

// checkTags comes last, as it takes the record's tags to be written if they fit.
func (c *recordChecker) checkTags(indices int) error {
	var created []string
	for _, tag := range c.message.Tags {
		if len(tag.Set) > 0 && !c.tags[string(tag.Name)] {
			created = append(created, string(tag.Name))
		}
	}
	if err := c.limits.CheckTags(len(c.tags)+len(created), indices); err != nil && len(c.message.Tags) > 0 {
		return err
	}
	for _, name := range created {
		c.tags[name] = true
	}
	return nil
}

// checkMemory spends what the player will. To learn what values point to it decodes
// them, but only in a record that is large enough to come near the limit.
func (c *recordChecker) checkMemory(size int) error {
	const mostGrowth = 1024
	room, unpacked := codec.Allowance(c.limits.MemoryFor(false)), codec.Allowance(replayLimits(c.limits).Bytes)
	most := codec.Allowance(size) * mostGrowth
	if most <= min(room, unpacked) {
		return nil
	}
	decode := most > room
	err := room.Spend(len(c.message.Generations), codec.EntitySize)
	components := declaredComponents(c.group)
	for _, s := range c.message.Components {
		d, n := definitionNamed(components, string(s.Name)), s.Set.Len()
		if unpacked.Spend(n, d.Codec.Size()) != nil {
			return failf(ErrLimit, "a record unpacks to more than Limits.Bytes and Limits.Decompressed")
		}
		err = cmp.Or(err, room.Spend(n, d.Codec.Size()))
		if decode && err == nil && n > 0 && !d.Codec.Fixed() {
			err = d.Codec.ReadColumnWithin(new(wire.NewReader(s.Values)), allocateValues(d.Type, n), n, codec.DefaultDepth, &room)
		}
	}
	for _, r := range c.message.Resources {
		if d := definitionNamed(c.group.Resources, string(r.Name)); decode && err == nil && r.Value != nil {
			err = cmp.Or(room.Spend(1, d.Codec.Size()), d.Codec.ReadWithin(new(wire.NewReader(r.Value)), allocateValues(d.Type, 1), &room))
		}
	}
	if errors.Is(err, codec.ErrGrowth) {
		return c.limits.OverMemory(false)
	}
	return err
}
