package netsync

import "time"

// ClientStats describes one client, as its server sees it. Bytes are those of
// messages, without what the transport adds.
type ClientStats struct {
	Client        ClientID
	Name          string
	Addr          string
	RoundTrip     time.Duration // smoothed, and without the wait for the client's Update
	Lag           int           // ticks since the last state that the client acknowledged
	BytesSent     int64
	BytesReceived int64
	Backlog       int // bytes that wait to be sent
	WholeStates   int // 0 if the client resumed where it left off, else normally 1
}

// Stats describes each client, in the order in which they joined.
func (s *Server) Stats() []ClientStats {
	stats := make([]ClientStats, len(s.peers))
	for i, p := range s.peers {
		p.mu.Lock()
		roundTrip, acked := p.roundTrip, max(p.acked, p.joined)
		p.mu.Unlock()
		stats[i] = ClientStats{
			Client: p.id, Name: p.name, Addr: p.line.conn.RemoteAddr(),
			RoundTrip: roundTrip, Lag: int(s.update - acked),
			BytesSent: p.line.sent.Load(), BytesReceived: p.line.received.Load(),
			Backlog: p.line.backlog() + p.pendingBytes, WholeStates: p.wholeStates,
		}
	}
	return stats
}

// Stats describes a client, as it sees itself, over all its connections.
type Stats struct {
	RoundTrip     time.Duration // as the server last reported it
	ServerTick    uint64        // the tick of the last state applied
	BytesSent     int64
	BytesReceived int64
	Connections   int
	// EventsDropped counts events that found 64 newer ones waiting for a connection.
	EventsDropped int
}

// Stats describes the client.
func (c *Client) Stats() Stats {
	stats := c.stats
	if c.session != nil {
		c.session.addBytes(&stats)
	}
	return stats
}
