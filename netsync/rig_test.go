package netsync_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

type (
	Position struct{ X, Y float64 }
	Health   struct{ HP int }
	Bag      struct {
		Items map[string]int
		Slots []int
	}
	Target struct{ Of entity.ID }
	Note   struct{ Text string }
	Label  struct{ Text string }

	Order struct {
		N    int
		Text string
		At   entity.ID
	}
	Alert struct {
		N    int
		Text string
		At   entity.ID
	}
)

const tick = 50 * time.Millisecond

var (
	declared = []netsync.Event{netsync.FromClient[Order]("order"), netsync.FromServer[Alert]("alert")}
	core     = member.NewRegistry(
		member.Define[Position]("position"), member.Define[Health]("health"),
		member.Define[Bag]("bag"), member.Define[Target]("target"), member.Define[Note]("note"),
	)
	ui = member.NewRegistry(member.Define[Label]("label", member.Transient()))
)

func newGroup() *group.Group {
	g := group.New()
	g.AddWorld("core", core)
	g.AddWorld("ui", ui)
	return g
}

func badLink(seed uint64) *netsync.Link {
	return &netsync.Link{Seed: seed, Loss: 0.3, Delay: 40 * time.Millisecond, Jitter: 120 * time.Millisecond}
}

// rig is a server and its clients on a link, in a synctest bubble. The bubble
// fails the test if a goroutine outlives it.
type rig struct {
	*testing.T
	link    *netsync.Link
	g       *group.Group
	players []*player
	// mergesByHand has film let each state be written, so that the test alone decides which are merged.
	mergesByHand bool

	joined []netsync.Joined
	left   []netsync.Left
	orders []netsync.From[Order]

	mu     sync.Mutex
	server *netsync.Server
}

type player struct {
	*netsync.Client
	g      *group.Group
	frozen bool  // its game loop has stopped
	err    error // of the last Update

	alerts       []Alert
	disconnected []error
	onAlert      func(Alert)

	mu   sync.Mutex
	seen []byte // all that it was ever sent
}

func run(t *testing.T, link *netsync.Link, config netsync.ServerConfig, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, link: link}
		r.start(newGroup(), config)
		defer func() {
			for _, p := range r.players {
				require.NoError(t, p.Close())
			}
			require.NoError(t, r.server.Close())
		}()
		test(r)
	})
}

func (r *rig) start(g *group.Group, config netsync.ServerConfig) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if config.Events == nil {
		config.Events = declared
	}
	r.g, r.server = g, netsync.NewServer(g, config)
}

func (r *rig) dial(ctx context.Context) (netsync.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.link.Dialer(r.server)(ctx)
}

// add adds a client that has yet to connect.
func (r *rig) add(g *group.Group, config netsync.ClientConfig) *player {
	if config.Events == nil {
		config.Events = declared
	}
	p := &player{g: g}
	p.Client = netsync.NewClient(g, func(ctx context.Context) (netsync.Conn, error) {
		conn, err := r.dial(ctx)
		return tapped{conn, p}, err
	}, config)
	r.players = append(r.players, p)
	return p
}

func (r *rig) join() *player {
	r.Helper()
	p := r.add(newGroup(), netsync.ClientConfig{})
	r.until(func() bool { return p.ID() != 0 })
	return p
}

type tapped struct {
	netsync.Conn
	player *player
}

func (c tapped) Receive(limit int) ([]byte, error) {
	msg, err := c.Conn.Receive(limit)
	c.player.mu.Lock()
	defer c.player.mu.Unlock()
	c.player.seen = append(c.player.seen, msg...)
	return msg, err
}

func (c tapped) SendDatagram(msg []byte) error {
	return c.Conn.(netsync.DatagramConn).SendDatagram(msg)
}

func (p *player) received() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.seen)
}

func (p *player) frame() {
	p.err = p.Update()
	p.g.Step()
	for _, a := range events.Frame[Alert](p.g) {
		p.alerts = append(p.alerts, a)
		if p.onAlert != nil {
			p.onAlert(a)
		}
	}
	for _, d := range events.Frame[netsync.Disconnected](p.g) {
		p.disconnected = append(p.disconnected, d.Err)
	}
}

func (r *rig) serverTick() {
	r.Helper()
	require.NoError(r, r.server.Update())
	r.g.Step()
	r.readFrame()
}

// readFrame notes the events that the server's next tick has.
func (r *rig) readFrame() {
	r.joined = append(r.joined, events.Frame[netsync.Joined](r.g)...)
	r.left = append(r.left, events.Frame[netsync.Left](r.g)...)
	r.orders = append(r.orders, events.Frame[netsync.From[Order]](r.g)...)
}

func (r *rig) ticks(n int) {
	r.Helper()
	for range n {
		r.serverTick()
		pass(tick / 2)
		for _, p := range r.players {
			if !p.frozen {
				p.frame()
			}
		}
		pass(tick / 2)
	}
}

// pass moves the bubble's clock on, and lets every goroutine finish what that starts.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) until(done func() bool) {
	r.Helper()
	for i := 0; !done(); i++ {
		require.Less(r, i, 1000, "the condition never held")
		r.ticks(1)
	}
}

// settle waits until every client is connected and equal to the server.
func (r *rig) settle() {
	r.Helper()
	r.until(func() bool {
		return !slices.ContainsFunc(r.players, func(p *player) bool {
			return !p.frozen && (p.ID() == 0 || delta.Compare(r.g, p.g) != nil)
		})
	})
}

func (r *rig) stats(p *player) netsync.ConnectionStats {
	r.Helper()
	all := r.server.Stats()
	at := slices.IndexFunc(all, func(s netsync.ConnectionStats) bool { return s.Client == p.ID() })
	require.GreaterOrEqual(r, at, 0, "the server does not list the client")
	return all[at]
}

func get[T any](t require.TestingT, g *group.Group, e entity.ID) T {
	v, ok := group.Get[T](g, e)
	require.True(t, ok, "%v has no %T", e, v)
	return v
}
