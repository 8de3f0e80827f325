package modeltest

import "github.com/orrery/orrery/events"

// channel models one host's events. They are numbered, so each is its own position.
type channel struct {
	lastFrame, thisFrame, end int
	consumers                 [2]consumer
}

type consumer struct {
	started      bool
	next, missed int
	cursors      map[*subject]*events.Cursor[int]
}

func numbers(from, to int) (all []int) {
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}

func (s *subject) host(name string) events.Host {
	if name == "" {
		return s
	}
	return s.World(name)
}

func (m *machine) step() {
	m.reportWrites()
	m.tick++
	for _, ch := range m.channels {
		ch.lastFrame, ch.thisFrame = ch.thisFrame, ch.end
	}
	expect(m, "Tick", m.tick, func(s *subject) uint64 { s.Step(); return s.Tick() })
}

func (m *machine) useEvents() {
	host := oneOf(m, "", "ui")
	if m.channels[host] == nil {
		m.channels[host] = new(channel)
	}
	ch := m.channels[host]
	for range m.IntN(4) {
		for _, s := range m.subjects {
			events.Send(s.host(host), ch.end)
		}
		ch.end++
	}
	if m.oneIn(10) {
		ch.lastFrame, ch.thisFrame = ch.end, ch.end
		for _, s := range m.subjects {
			events.Clear[int](s.host(host))
		}
	}
	expectAll(m, "events.Read", numbers(ch.lastFrame, ch.end), func(s *subject) []int { return events.Read[int](s.host(host)) })
	expectAll(m, "events.Frame", numbers(ch.lastFrame, ch.thisFrame), func(s *subject) []int { return events.Frame[int](s.host(host)) })
	expect(m, "events.Sequence", uint64(ch.end), func(s *subject) uint64 { return events.Sequence[int](s.host(host)) })
	m.consume(host, ch, &ch.consumers[m.IntN(2)])
}

func (m *machine) consume(host string, ch *channel, c *consumer) {
	if !c.started {
		*c = consumer{started: true, next: ch.lastFrame, cursors: map[*subject]*events.Cursor[int]{m.plain: {}, m.observed: {}}}
	}
	from := max(c.next, ch.lastFrame)
	c.next, c.missed = ch.end, c.missed+from-c.next
	expectAll(m, "events.Peek", numbers(from, ch.end), func(s *subject) []int { return events.Peek(s.host(host), c.cursors[s]) })
	expectAll(m, "events.Consume", numbers(from, ch.end), func(s *subject) []int { return events.Consume(s.host(host), c.cursors[s]) })
	expect(m, "Cursor.Missed", uint64(c.missed), func(s *subject) uint64 { return c.cursors[s].Missed() })
}
