package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
)

func send(h events.Host, numbers ...int) {
	for _, n := range numbers {
		events.Send(h, n)
	}
}

func TestEventsLiveForTwoFramesOnEveryHost(t *testing.T) {
	type engine struct{ *group.Group }
	g := group.New()
	for _, h := range []events.Host{g, g.AddWorld("ui", nil), engine{g}} {
		both := func() [2][]int { return [2][]int{events.Read[int](h), events.Frame[int](h)} }
		send(h, 1, 2)
		g.Step()
		send(h, 3)
		assert.Equal(t, [2][]int{{1, 2, 3}, {1, 2}}, both())
		g.Step()
		assert.Equal(t, [2][]int{{3}, {3}}, both())
		g.Step()
		assert.Equal(t, [2][]int{}, both())
	}
}

func TestEachHostAndTypeHasItsOwnChannel(t *testing.T) {
	g := group.New()
	ui := g.AddWorld("ui", nil)
	send(ui, 1)
	assert.Empty(t, events.Read[int](g))
	assert.Empty(t, events.Frame[Hit](ui))
	assert.Zero(t, g.Stats().Channels, "reading makes no channel")
}

func TestAConsumerThatSkipsFramesLearnsWhatItMissed(t *testing.T) {
	g := group.New()
	var early, late events.Cursor[int]
	events.Consume(g, &early) // before there is a channel
	for frame := range 3 {
		send(g, frame, frame)
		g.Step()
	}
	assert.Equal(t, []int{2, 2}, events.Consume(g, &early))
	assert.Equal(t, []int{2, 2}, events.Consume(g, &late))
	assert.Equal(t, []uint64{4, 0}, []uint64{early.Missed(), late.Missed()})
}

func TestAFullChannelDropsItsOldestAndSaysSo(t *testing.T) {
	g := group.New(group.EventLimit(3))
	var cursor events.Cursor[int]
	reader := events.NewReader[int](g)
	events.Consume(g, &cursor)
	send(g, 1, 2, 3, 4, 5)
	assert.Equal(t, []int{3, 4, 5}, events.Consume(g, &cursor))
	assert.Equal(t, []int{3, 4, 5}, reader.Consume())
	assert.Equal(t, []uint64{2, 2, 5}, []uint64{cursor.Missed(), reader.Missed(), events.Sequence[int](g)})
}

func TestALaggingReaderDoesNotChangeWhatOthersSee(t *testing.T) {
	g := group.New()
	reader := events.NewReader[int](g)
	send(g, 1)
	g.Step()
	g.Step()
	assert.Empty(t, events.Read[int](g))
	assert.Empty(t, events.Consume(g, new(events.Cursor[int])))
	assert.Equal(t, []int{1}, reader.Consume())

	send(g, 2)
	events.Clear[int](g)
	assert.Empty(t, reader.Consume())
	assert.EqualValues(t, 1, reader.Missed())
}

func TestSendingWhileRangingIsSafe(t *testing.T) {
	g := group.New(group.EventLimit(3))
	send(g, 1, 2, 3)
	var seen []int
	for _, n := range events.Read[int](g) {
		send(g, 8, 9)
		seen = append(seen, n)
	}
	assert.Equal(t, []int{1, 2, 3}, seen)
}
