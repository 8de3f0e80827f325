package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
)

func TestASequenceBecomesACursor(t *testing.T) {
	g := group.New()
	beforeAny := events.CursorAt[int](g, events.Sequence[int](g))
	events.Send(g, 1)
	mark := events.Sequence[int](g)
	events.Send(g, 2)
	events.Send(g, 3)

	cursor := events.CursorAt[int](g, mark)
	assert.Equal(t, []int{2, 3}, events.Consume(g, &cursor))
	assert.Equal(t, []int{1, 2, 3}, events.Consume(g, &beforeAny))

	g.Step()
	g.Step()
	events.Send(g, 4)
	late := events.CursorAt[int](g, mark)
	assert.Equal(t, []int{4}, events.Consume(g, &late))
	assert.EqualValues(t, 2, late.Missed())
}
