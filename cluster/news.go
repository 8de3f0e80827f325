package cluster

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
)

// newsMark says whether the game has been sent something that no tick has played. The
// group's Tick cannot, as a load or a restore changes that too. So the mark is an event
// of the network, which fares in those and in an undone tick as a player's does.
type newsMark struct {
	group *group.Group
	port  store.Port[news]
}

// news is the event of a newsMark.
type news struct{}

func newNewsMark(g *group.Group) *newsMark {
	events.NewReader[news](g).Close() // makes the channel
	port := store.PortOf[news](g)
	port.Connect(func(*news) []entity.ID { return nil })
	return &newsMark{g, port}
}

// set marks the news that has been sent since the last tick.
func (m *newsMark) set() {
	if !m.isUnplayed() {
		m.port.Deliver(news{})
	}
}

// isUnplayed reports whether a mark is in the frame of events that the next tick ends.
func (m *newsMark) isUnplayed() bool {
	return len(events.Read[news](m.group)) > len(events.Frame[news](m.group))
}

// announce sends an event between ticks so that events.Frame has it in the next, which is committed with its cause.
func announce[T any](g *group.Group, event T) {
	events.Send(g, event)
	store.PortOf[T](g).Hasten()
}
