package netsync

import (
	"context"
	"fmt"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
)

// ServerConfig adjusts a server. The zero value works: it admits anyone, shows
// them everything, and has every limit at its default.
type ServerConfig struct {
	// Events lists the events that cross the network.
	Events []Event
	// Authenticate decides whether a client may join, before it is sent any
	// state, and returns the name that [Joined] gives it. The text of an error is
	// shown to the client. It runs on the connection's goroutine, so it may block
	// until ctx is done and must not touch the group. If it panics, that client
	// is denied and told why.
	Authenticate func(ctx context.Context, login Login) (name string, err error)
	// AdmitOlder admits clients that lack some of the server's components, resources,
	// events, or fields of those. They get what they know, and the fields that their
	// events lack are zero. Any other difference is still an [ErrSchema].
	AdmitOlder bool
	// Views gives each client a view of its own, which shows no entity until the
	// game says so. See [Server.View].
	Views bool
	// Budget limits the bytes of the delta that a client is sent in one update, as a
	// delta.Budget does. The default is no limit.
	Budget int
	// Priority says how pressing a changed entity is for a client under a Budget: one
	// of 2 is sent about twice as often as one of 1, the default. Update calls it
	// from several goroutines at once, so it must only read.
	Priority func(client ClientID, e entity.ID) float64
	// Source adjusts the server's delta.Source.
	Source []delta.SourceOption

	// MaxClients limits connections, those in the handshake included. The default is 1,024.
	MaxClients int
	// MaxMessage limits the bytes in a message from a client, whose events may take
	// 32 times as many in memory. The default is 64 KiB.
	MaxMessage int
	// EventRate limits the events a second from a client, which may save up a
	// second's worth and 64 more, and the time of a stall up to Timeout. The default is 1,000.
	EventRate int
	// MaxBacklog limits the bytes of events that wait for one client. The default is 4 MiB.
	MaxBacklog int
	// HandshakeTimeout limits the time to say hello and be authenticated. The default is 10 s.
	HandshakeTimeout time.Duration
	// Timeout limits how long a client may take to apply a state and say so. The default is 10 s.
	Timeout time.Duration
}

// Login is a client's request to join.
type Login struct {
	Credentials []byte // from its ClientConfig
	Addr        string
}

// ClientConfig adjusts a client. The zero value works.
type ClientConfig struct {
	// Events lists the events that cross the network.
	Events []Event
	// Credentials go to the server's Authenticate at each connection, as they
	// are: use TLS for a secret.
	Credentials []byte
	// Replica adjusts the client's delta.Replica.
	Replica []delta.ReplicaOption

	// MaxMessage limits the bytes in a message from the server, and so the size of
	// the whole state. The default is 256 MiB.
	MaxMessage int
	// Timeout limits the time to connect, and between states. The default is 10 s.
	Timeout time.Duration
	// MaxBackoff limits the wait before connecting again, which starts at up to
	// 100 ms and doubles with each failure. The default is 5 s.
	MaxBackoff time.Duration
}

const (
	defaultMaxMessage = 64 << 10
	defaultTimeout    = 10 * time.Second
)

func (c *ServerConfig) fillDefaults() {
	fill("Budget", &c.Budget, 0)
	fill("MaxClients", &c.MaxClients, 1024)
	fill("MaxMessage", &c.MaxMessage, defaultMaxMessage)
	fill("EventRate", &c.EventRate, 1000)
	fill("MaxBacklog", &c.MaxBacklog, 4<<20)
	fill("HandshakeTimeout", &c.HandshakeTimeout, defaultTimeout)
	fill("Timeout", &c.Timeout, defaultTimeout)
	c.MaxMessage = min(c.MaxMessage, 1<<30)
}

func (c *ClientConfig) fillDefaults() {
	fill("MaxMessage", &c.MaxMessage, 256<<20)
	fill("Timeout", &c.Timeout, defaultTimeout)
	fill("MaxBackoff", &c.MaxBackoff, 5*time.Second)
	c.MaxMessage = min(c.MaxMessage, 1<<30)
}

func fill[T int | time.Duration](name string, field *T, standard T) {
	if *field < 0 {
		panic(fmt.Sprintf("netsync: %s is %v; make it positive, or zero for the default", name, *field))
	}
	if *field == 0 {
		*field = standard
	}
}
