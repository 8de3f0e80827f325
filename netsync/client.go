package netsync

import (
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/store"
)

const (
	firstBackoff = 100 * time.Millisecond
	// maxUnsent is how many events wait while there is no connection.
	maxUnsent = 64
)

// Connected is the event, on a client's group, of the first state of a
// connection having been applied.
type Connected struct{ Client ClientID }

// Disconnected is the event, on a client's group, of the end of a connection
// that was [Connected]. The group keeps its last state.
type Disconnected struct{ Err error }

// Client keeps a group equal to a server's. Its methods need the group to themselves.
type Client struct {
	clientRef
	group       *group.Group
	record      *store.Group
	dial        Dialer
	config      ClientConfig
	catalog     catalog
	replica     *delta.Replica
	outgoing    *collector
	incoming    inlets
	connects    store.Port[Connected]
	disconnects store.Port[Disconnected]
	running     sync.WaitGroup

	session  *session // nil between attempts
	retry    time.Time
	backoff  time.Duration
	err      error
	stopped  bool
	closed   bool
	updating bool

	unsent     []unsent
	unreported error  // of events that were sent when a transaction ended
	epoch      uint64 // the group's, as of the last state
	schema     []byte // that the last state was made for; nil before the first
	maxMessage int    // the server's
	clock      serverClock
	timelines  []*Timeline
	unsettled  int // Updates whose transaction is still open
	stats      ClientStats
}

// NewClient makes g a replica of the server that dial reaches, so that what g
// spawns is local. The first Update starts connecting.
func NewClient(g *group.Group, dial Dialer, config ClientConfig) *Client {
	config.fillDefaults()
	c := &Client{group: g, record: store.Open(g), dial: dial, config: config, catalog: newCatalog(config.Events), maxMessage: 1 << 30}
	c.clientRef = store.RefTo(new(netseam.Client))
	c.replica = delta.NewReplica(g, config.Replica...)
	c.outgoing = c.catalog.collector(g, true)
	c.incoming = c.catalog.inlets(g, false)
	c.connects, c.disconnects = connect(g, namesNothing[Connected]), connect(g, namesNothing[Disconnected])
	store.Follow(c.record, c, (*Client).jumped)
	return c
}

// Update does a frame's networking: it applies the states that have arrived,
// sends on the group the server's events that they make ready, and sends the
// server the group's new [FromClient] events. It connects, and after a failure
// connects again, in the background.
//
// Within a transaction, the events leave when it is kept. If it is undone, the
// next Update applies and sends on the group the same again.
//
// It returns an error that wraps [ErrEvent] if an event could not be sent. Once
// the client has given up it returns the reason, every time: [ErrVersion],
// [ErrSchema], [ErrDenied], [ErrKicked] or, after Close, [ErrClosed].
func (c *Client) Update() error {
	if c.stopped {
		return c.err
	}
	c.record.RefuseInWatcher("netsync", "call Client.Update")
	if c.updating {
		panic("netsync: Client.Update was called from within itself, by a hook or a marshaler")
	}
	c.updating = true
	defer func() { c.updating = false }()
	now := time.Now()
	unsendable := c.collect() // first, since their handles are those of the state as it is
	if s := c.session; s != nil {
		if err := c.receive(now); err != nil {
			c.onceKept(func() { c.disconnect(s, err, now) })
		}
	}
	for _, t := range c.timelines {
		t.playhead.advance(&c.clock, now)
	}
	if c.stopped {
		return c.err
	}
	if c.session == nil && !now.Before(c.retry) {
		c.session = c.connect(newestProtocol, now)
	}
	return errors.Join(unsendable, c.send())
}

// ID returns what the server calls this client, or zero unless it is [Connected].
func (c *Client) ID() ClientID {
	if c.session == nil || c.session.applied == 0 {
		return 0
	}
	return c.session.id
}

// Err returns why the last connection, or attempt at one, ended. It is nil
// before the first failure and while connected.
func (c *Client) Err() error { return c.err }

// Close sends the last events, says goodbye, and waits up to a second for the
// server to hang up; in a browser it does not wait. The group keeps its state and is an authority again.
func (c *Client) Close() (err error) {
	if c.closed {
		return nil
	}
	c.record.RefuseInWatcher("netsync", "call Client.Close")
	c.closed = true
	if !c.stopped {
		err = errors.Join(c.collect(), c.send())
		if c.session != nil {
			c.disconnect(c.session, ErrClosed, time.Now())
		}
		c.stop(ErrClosed)
	}
	c.running.Wait()
	c.replica.Close()
	return err
}

func (c *Client) stop(reason error) {
	c.stopped, c.err = true, reason
	c.outgoing.close()
}

// onceKept does what cannot be taken back: at once, or when an open transaction is kept.
// Close cannot be taken back either, and does not wait.
func (c *Client) onceKept(do func()) {
	if c.closed {
		do()
	} else {
		rollback.OnceKept(c.record, do)
	}
}

func (c *Client) disconnect(s *session, reason error, now time.Time) {
	if s != c.session {
		return // an earlier Update of the same transaction has ended it
	}
	s.cancel(reason)
	s.addBytes(&c.stats)
	if errors.Is(reason, ErrVersion) && s.protocol > oldestProtocol {
		c.session = c.connect(s.protocol-1, now) // the server is of an earlier release
		return
	}
	c.session, c.err = nil, reason
	if s.applied > 0 {
		c.backoff = 0
		c.disconnects.Deliver(Disconnected{Err: reason})
	}
	if isFinal(reason) {
		c.stop(reason)
	}
	// Chance spreads out the clients of a server that has just restarted.
	c.backoff = min(max(2*c.backoff, firstBackoff), c.config.MaxBackoff)
	c.retry = now.Add(c.backoff - rand.N(c.backoff/2+1))
}
