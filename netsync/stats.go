package netsync

import (
	"time"

	"github.com/orrery/orrery/delta"
)

// ConnectionStats describes one client's connection, as the server sees it. Bytes are
// those of messages, without what the transport adds.
type ConnectionStats struct {
	Client        ClientID
	Name          string
	Addr          string
	RoundTrip     time.Duration // smoothed, and without the wait for the client's Update
	Lag           int           // ticks since the last state that the client acknowledged
	BytesSent     int64
	BytesReceived int64
	Backlog       int // bytes that wait to be sent
	Protocol      int
	WholeStates   int // 0 if the client resumed where it left off, else normally 1
}

// Stats describes the connection of each client, in the order in which they joined.
func (s *Server) Stats() []ConnectionStats {
	stats := make([]ConnectionStats, len(s.peers))
	for i, p := range s.peers {
		p.mu.Lock()
		roundTrip, acked := p.roundTrip, max(p.acked, p.joined)
		p.mu.Unlock()
		stats[i] = ConnectionStats{
			Client: p.id, Name: p.name, Addr: p.line.conn.RemoteAddr(),
			RoundTrip: roundTrip, Lag: int(s.update - acked),
			BytesSent: p.line.sent.Load(), BytesReceived: p.line.received.Load(),
			Backlog: p.line.backlog() + p.pendingBytes, WholeStates: p.wholeStates,
			Protocol: int(p.protocol),
		}
	}
	if s.hub != nil {
		stats = append(stats, s.hub.stats()...)
	}
	return stats
}

// Usage says which components and fields the bytes of the server's deltas have gone
// to, as delta.Source.Usage does. They are counted before compression.
func (s *Server) Usage() []delta.Usage { return s.source.Usage() }

// EventsDropped counts the events, to and from all clients, that were dropped
// because a load or a rewind had taken the meaning from a handle in them, and the
// unreliable ones that were over a client's rate.
func (s *Server) EventsDropped() int {
	return s.dropped + s.incoming.dropped() + s.outgoing.dropped()
}

// ClientStats describes a [Client] over all its connections.
type ClientStats struct {
	RoundTrip     time.Duration // as the server last reported it
	ServerTick    uint64        // the tick of the last state applied
	BytesSent     int64
	BytesReceived int64
	Connections   int
	Protocol      int // the version of the last connection
	// EventsDropped counts events that found 64 newer ones waiting for a connection,
	// unreliable ones that found no connection, and those, in either direction, that held a handle from before a new epoch.
	EventsDropped int
}

// Stats describes the client.
func (c *Client) Stats() ClientStats {
	stats := c.stats
	stats.EventsDropped += c.incoming.dropped() + c.outgoing.dropped()
	if c.session != nil {
		c.session.addBytes(&stats)
	}
	return stats
}
