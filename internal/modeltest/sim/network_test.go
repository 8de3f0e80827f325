package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/netsync"
)

// Each state that the server sends is stamped with its frame. So whatever a client holds can be
// compared with the model as it was in that frame, through the client's view.

// stamp holds the frame in A and the epoch in B.
type stamp struct{ A, B int }

var stamps = resource[stamp]("stamp")

type network struct {
	*sim
	host  atomic.Pointer[netsync.Server]
	made  *configs
	peers []*peer
	pilot *peer // not among them, as it runs and is checked in its own way
}

type configs struct {
	server netsync.ServerConfig
	client netsync.ClientConfig
}

// A peer is a client with a link of its own.
type peer struct {
	*node
	client *netsync.Client
	link   *netsync.Link
	hides  *kind          // with views, it sees no entity that has this
	shown  map[int]*model // by frame, what it was to see
	cutAt  int            // the frame in which its link was last cut
	frame  int            // of the last state that it had

	behindGateway bool

	// With views, sees is what the model has it see, and fillView tells the server so.
	sees     func() map[entity.ID]bool
	fillView func(netsync.ClientID)
}

func init() {
	register(func(s *sim) {
		n := &network{sim: s}
		s.network = n
		s.kinds = append(s.kinds, stamps)
		s.started = append(s.started, n.start)
		s.frameEnd = append(s.frameEnd, n.publish, n.runClients)
		s.jumped = append(s.jumped, n.follow)
		s.settled = append(s.settled, n.caughtUp)
		s.stopped = append(s.stopped, n.stop)
		s.actions = append(s.actions, action{"cut a link", 1, func() { n.cut(oneOf(s, n.everyPeer()...)) }})
	})
}

func (n *network) configs() configs {
	if n.made != nil {
		return *n.made
	}
	server := netsync.ServerConfig{
		Views:        n.views,
		AdmitOlder:   true, // only the pilot has the events of package predict
		Authenticate: func(_ context.Context, login netsync.Login) (string, error) { return string(login.Credentials), nil },
	}
	if n.budgeted {
		server.Budget = 150 + n.IntN(300)
		server.Priority = func(_ netsync.ClientID, e entity.ID) float64 {
			n.trap.spring(inPriority)
			return float64(1 + (int(e.Index())+n.frame)%4*5)
		}
	}
	// The client's own wait before it dials has a chance in it that no seed decides, so it is all but none.
	n.made = &configs{server, netsync.ClientConfig{MaxBackoff: time.Microsecond}}
	for _, configure := range n.configure {
		configure(&n.made.server, &n.made.client)
	}
	return *n.made
}

func (n *network) start() {
	n.host.Store(n.server.game.Net())
	for i, hides := range []*kind{reds, blues} {
		p := n.newPeer(n.newNode(fmt.Sprint("client ", i), replica), hides)
		n.connect(p, n.dialer(p))
	}
}

func (n *network) connect(p *peer, dial netsync.Dialer) {
	config := n.configs().client
	config.Credentials = []byte(p.name)
	p.client = netsync.NewClient(p.Group, dial, config)
	n.peers = append(n.peers, p)
	for _, connecting := range n.connecting {
		connecting(p)
	}
}

func (n *network) newPeer(on *node, hides *kind) *peer {
	p := &peer{node: on, hides: hides, shown: map[int]*model{}}
	p.link = &netsync.Link{
		Seed:   n.Uint64(),
		Loss:   oneOf(n.sim, 0, 0.1, 0.3),
		Delay:  time.Duration(1+n.IntN(25)) * time.Millisecond,
		Jitter: time.Duration(1+n.IntN(40)) * time.Millisecond,
	}
	p.sees = func() map[entity.ID]bool {
		seen := maps.Clone(n.model.living)
		maps.DeleteFunc(seen, func(e entity.ID, _ bool) bool { return n.model.has(e, hides) })
		return seen
	}
	p.fillView = func(client netsync.ClientID) {
		n.host.Load().View(client).ShowOnly(slices.Values(p.shown[n.frame].entities()))
	}
	return p
}

func (n *network) everyPeer() []*peer { return append(slices.Clip(n.peers), n.pilot) }

// clientNamed returns the latest connection of a peer, or zero.
func (n *network) clientNamed(name string) (client netsync.ClientID) {
	for _, connection := range n.host.Load().Stats() {
		if connection.Name == name {
			client = connection.Client
		}
	}
	return client
}

// dialer connects in the middle of the next frame, to whichever server runs then.
func (n *network) dialer(p *peer) netsync.Dialer {
	return func(ctx context.Context) (netsync.Conn, error) {
		sleepIntoNextFrame()
		return p.link.Dialer(n.host.Load())(ctx)
	}
}

func sleepIntoNextFrame() {
	time.Sleep(time.Until(time.Now().Truncate(frameTime).Add(frameTime * 3 / 2)))
}

func (n *network) peerOf(client *node) *peer {
	return n.peers[slices.IndexFunc(n.peers, func(p *peer) bool { return p.node == client })]
}

func (n *network) cut(p *peer) {
	p.link.Cut()
	p.cutAt = n.frame
	synctest.Wait()
	for _, broken := range n.broken {
		broken(p)
	}
}

// follow replaces the server after a restart. The old one goes as in a crash, with no farewell.
func (n *network) follow(how jump) {
	if how != restarted {
		return
	}
	for _, p := range n.everyPeer() {
		if !p.behindGateway {
			n.cut(p)
		}
	}
	old := n.host.Swap(n.server.game.Net())
	n.must(old.Close(), "closing the old server")
}

func (n *network) stop() {
	for _, p := range n.everyPeer() {
		if p == nil {
			continue // the run failed before it was made
		}
		p.link.Cut()
		_ = p.client.Close() // the link is cut
	}
	if host := n.host.Load(); host != nil {
		_ = host.Close() // likewise
	}
}

func (n *network) publish() {
	host, now := n.host.Load(), value{A: n.frame, B: n.epoch}
	stamps.set(n.server, entity.ID{}, now)
	n.model.cells[cell{entity.ID{}, stamps}] = now
	for _, p := range n.everyPeer() {
		p.shown[n.frame] = n.viewOf(p)
		for _, connection := range host.Stats() {
			if n.views && connection.Name == p.name {
				p.fillView(connection.Client)
			}
		}
	}
	site := nowhere
	if !n.calm && n.oneIn(10) {
		site = oneOf(n.sim, inPriority, inMarshaler, inInterest)
	}
	err := n.survive(site, func() error { return n.server.app.Update(frameTime) }) // a later update has every change
	if err != nil && site == inInterest {
		n.must(host.Update(), "the next Update") // that one collected no events, and a restore would take them back
	}
	synctest.Wait()
}

func (n *network) viewOf(p *peer) *model {
	view := n.model.clone()
	if n.views {
		view.living = p.sees()
	}
	maps.DeleteFunc(view.cells, func(c cell, _ value) bool {
		return c.kind.private || !c.entity.IsZero() && !view.living[c.entity]
	})
	return view
}

func (n *network) runClients() {
	for _, p := range n.peers {
		if !n.calm && n.oneIn(6) {
			continue // a slow frame, so that states pile up
		}
		if n.survive(n.sometimes(inWatcher), p.client.Update) != nil {
			n.must(p.client.Update(), "the next Update of "+p.name)
		}
		synctest.Wait()
		if err := p.client.Err(); errors.Is(err, netsync.ErrProtocol) { // connecting again would hide it
			n.failf("%s gave up its connection: %v", p.name, err)
		}
		n.must(p.app.RunTick(), "a tick of "+p.name)
		held := n.read(p.node)
		n.checkClient(p, held)
		p.checkReaders(held)
	}
}

func (n *network) checkClient(p *peer, held *model) {
	frame := held.get(entity.ID{}, stamps).A
	n.notef("%s holds %d entities of frame %d", p.name, len(held.living), frame)
	if frame < p.frame {
		n.failf("%s went back from frame %d to %d", p.name, p.frame, frame)
	}
	p.frame = frame
	if frame == 0 {
		return
	}
	want := p.shown[frame]
	if n.budgeted {
		want = n.allowedUnderBudget(p, held)
	}
	if err := held.differ(want); err != nil {
		n.failf("on %s, with the state of frame %d, %v", p.name, frame, err)
	}
}

// allowedUnderBudget returns the resources of the client's frame, and for each entity that it holds
// the version which it was once shown in this epoch. An entity with no such version is left out.
func (n *network) allowedUnderBudget(p *peer, held *model) *model {
	var none entity.ID
	allowed, latest := newModel(), p.shown[p.frame]
	take := func(from *model, e entity.ID) {
		for _, k := range n.kinds {
			if from.has(e, k) {
				allowed.cells[cell{e, k}] = from.get(e, k)
			}
		}
	}
	take(latest, none)
	for e := range held.living {
		for frame := p.frame; frame > 0 && p.shown[frame].get(none, stamps).B == latest.get(none, stamps).B; frame-- {
			version := p.shown[frame]
			differs := func(k *kind) bool { return !k.isNote() && !held.agrees(version, cell{e, k}) }
			if version.living[e] && !slices.ContainsFunc(n.kinds, differs) {
				allowed.living[e] = true
				take(version, e)
				break
			}
		}
	}
	return allowed
}

func (n *network) caughtUp() error {
	var behind []error
	for _, p := range n.peers {
		held, want := n.read(p.node), n.viewOf(p)
		now := cell{entity.ID{}, stamps}
		want.cells[now] = value{A: held.cells[now].A, B: n.epoch}
		if err := held.differ(want); err != nil {
			behind = append(behind, fmt.Errorf("on %s %w (its last error: %w)", p.name, err, p.client.Err()))
		}
	}
	return errors.Join(behind...)
}
