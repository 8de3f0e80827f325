package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// The network is outside time: a chat, a join and a leave are each acted on in a tick that stands,
// whatever is loaded or undone meanwhile. And a handle means nothing in another epoch: an order or a
// hit is never read in any epoch but that in which it was sent.
type (
	chat  struct{ Serial int }
	order struct {
		Who          entity.ID
		Epoch, Birth int
	}
	hit struct {
		Who          entity.ID
		Epoch, Frame int
	}
)

type messages struct {
	*sim
	serial  int
	owed    map[int]*peer // chats sent on a connection that has not broken, and not yet acted on
	actedOn map[int]int   // for each chat, the number of restores by then
	// restores may bring back a message that has been acted on.
	restores     int
	joined, left map[netsync.ClientID]string // the names
	// inTick is what to note if the running tick stands.
	inTick []func()
}

func init() {
	register(func(s *sim) {
		m := &messages{sim: s, owed: map[int]*peer{}, actedOn: map[int]int{}}
		m.joined, m.left = map[netsync.ClientID]string{}, map[netsync.ClientID]string{}
		s.configure = append(s.configure, func(server *netsync.ServerConfig, client *netsync.ClientConfig) {
			protocol := []netsync.Event{netsync.FromClient[chat]("chat"), netsync.FromClient[order]("order"), netsync.FromServer[hit]("hit")}
			server.Events, client.Events = append(server.Events, protocol...), append(client.Events, protocol...)
		})
		s.plugins = append(s.plugins, m.plugin)
		s.afterTick = append(s.afterTick, m.endTick)
		s.jumped = append(s.jumped, m.follow)
		s.broken = append(s.broken, m.forgive)
		s.settled = append(s.settled, m.allActedOn)
	})
}

func (m *messages) plugin(n *node) schedule.Plugin {
	system := m.serverSystem
	if n.role == replica {
		system = func(setup *schedule.Setup) schedule.Func { return m.clientSystem(n, setup) }
	}
	return schedule.Plugin{Name: "messages", Systems: []schedule.System{schedule.PreUpdate.System("messages", system)}}
}

func (m *messages) serverSystem(setup *schedule.Setup) schedule.Func {
	g := setup.TakeGroup()
	chats, orders := schedule.NewReader[netsync.From[chat]](setup), schedule.NewReader[netsync.From[order]](setup)
	joins, leaves := schedule.NewReader[netsync.Joined](setup), schedule.NewReader[netsync.Left](setup)
	return func(schedule.Time) error {
		if m.oneIn(2) {
			m.network.host.Load().Receive()
		}
		for _, from := range chats.Consume() {
			m.inTick = append(m.inTick, func() { m.actOn(from.Event.Serial) })
		}
		for _, from := range orders.Consume() {
			if from.Event.Epoch != m.epoch {
				m.failf("in epoch %d the server read the order %+v", m.epoch, from.Event)
			}
			// Under a budget the client's copy may be older than its frame, so the birth is not known.
			if who := from.Event.Who; !m.budgeted && m.model.living[who] && m.model.get(who, births).A != from.Event.Birth {
				m.failf("the order %+v reached a stranger", from.Event)
			}
		}
		for _, joined := range joins.Consume() {
			m.inTick = append(m.inTick, func() { m.joined[joined.Client] = joined.Name })
		}
		for _, left := range leaves.Consume() {
			m.inTick = append(m.inTick, func() { m.left[left.Client] = left.Name })
		}
		if !m.calm && m.oneIn(2) {
			netsync.Broadcast(g, hit{m.anyEntity(), m.epoch, m.frame})
		}
		return nil
	}
}

func (m *messages) clientSystem(n *node, setup *schedule.Setup) schedule.Func {
	g := setup.TakeGroup()
	hits, connections := schedule.NewReader[hit](setup), schedule.NewReader[netsync.Connected](setup)
	return func(schedule.Time) error {
		p := m.network.peerOf(n)
		now, _ := stamps.get(n, entity.ID{})
		for _, h := range hits.Consume() {
			if stale := h.Epoch != now.B && !h.Who.IsZero(); stale || h.Frame > now.A {
				m.failf("%s, with the state of frame %d in epoch %d, read the hit %+v", n.name, now.A, now.B, h)
			}
		}
		for range connections.Consume() {
			m.notef("%s is connected", n.name)
		}
		if m.calm || now.A == 0 {
			return nil
		}
		m.serial++
		events.Send(g, chat{m.serial})
		if now.A > p.cutAt { // a state that was sent after the last cut shows that the connection stands
			m.owed[m.serial] = p
		}
		if seen := slices.DeleteFunc(slices.Collect(n.everyone.All()), entity.ID.IsLocal); len(seen) > 0 {
			who := oneOf(m.sim, seen...)
			events.Send(g, order{who, now.B, p.shown[now.A].get(who, births).A})
		}
		return nil
	}
}

func (m *messages) endTick(committed bool) {
	if committed {
		callAll(m.inTick)
	}
	m.inTick = nil
}

func (m *messages) actOn(serial int) {
	if restores, again := m.actedOn[serial]; again && restores == m.restores {
		m.failf("the server acted twice on chat %d", serial)
	}
	m.actedOn[serial] = m.restores
	delete(m.owed, serial)
}

func (m *messages) follow(how jump) {
	switch how {
	case restored:
		m.restores++
	case restarted:
		goesWithServer := func(_ netsync.ClientID, name string) bool { return name != guestName }
		maps.DeleteFunc(m.joined, goesWithServer)
		maps.DeleteFunc(m.left, goesWithServer)
	}
}

// forgive gives up on the chats that a broken connection may have lost.
func (m *messages) forgive(p *peer) {
	maps.DeleteFunc(m.owed, func(_ int, sender *peer) bool { return sender == p })
}

func (m *messages) allActedOn() error {
	if len(m.owed) > 0 {
		return fmt.Errorf("the server never acted on the chats %v", slices.Sorted(maps.Keys(m.owed)))
	}
	present := maps.Clone(m.joined)
	maps.DeleteFunc(present, func(id netsync.ClientID, _ string) bool { return m.left[id] != "" })
	connected := map[netsync.ClientID]string{}
	for _, connection := range m.network.host.Load().Stats() {
		connected[connection.Client] = connection.Name
	}
	if !maps.Equal(present, connected) {
		return fmt.Errorf("by Joined and Left the server has %d clients, but %d are connected", len(present), len(connected))
	}
	return nil
}
