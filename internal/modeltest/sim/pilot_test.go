package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing/synctest"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// The pilot is a client that predicts, and that lacks the scheduler's states and the game's events,
// as an older build would. Each of its runners is where the last state had it, moved on by the
// later inputs, whatever the budget. It hears each whoosh once, unless the server has gone back.
type pilot struct {
	*predictions
	peer     *peer
	client   *predict.Client[keys]
	drawing  *predict.Drawing[mover]
	whooshes *events.Reader[whoosh]
	serial   int
	played   map[uint64]keys // by tick
	heard    map[whoosh]int  // the frame of the state that it had then
	jumpedAt int             // the frame after which the server last went back
}

const pilotName = "the pilot"

func newPilot(s *predictions) {
	n := &node{Group: group.New(), name: pilotName, role: replica}
	s.declare(n)
	p := &pilot{predictions: s, peer: s.network.newPeer(n, reds), played: map[uint64]keys{}, heard: map[whoosh]int{}}
	game, config := s.game(), s.network.configs().client
	game.Step = func(g *group.Group) func(*predict.Tick[keys]) error {
		return func(t *predict.Tick[keys]) error {
			for _, input := range t.Actors() {
				p.played[t.Number] = input
			}
			return s.step(g, t)
		}
	}
	config.Events, config.Credentials = nil, []byte(pilotName)
	p.client = predict.NewClient(n.Group, game, s.network.dialer(p.peer), predict.ClientConfig[keys]{Input: p.press, Net: config})
	var err error
	n.app, err = schedule.New(n.Group, schedule.Config{Step: frameTime, Transactional: s.oneIn(2)}, p.client.Plugin())
	s.must(err, "making the pilot")
	n.everyone, p.drawing, p.whooshes = join.New0(n.Group), predict.Draw[mover](p.client, nil), events.NewReader[whoosh](n)
	group.OnSet(n.Group, func(entity.ID, mover) { s.trap.spring(inWatcher) })
	group.OnAdd(n.Group, func(entity.ID, mover) { s.trap.spring(inWatcher) })

	p.peer.client, p.peer.sees, p.peer.fillView = p.client.Net(), p.sees, p.fillView
	s.network.pilot = p.peer
	s.frameEnd = append(s.frameEnd, p.runFrame)
	s.jumped = append(s.jumped, func(jump) { p.jumpedAt = s.frame })
	s.settled = append(s.settled, p.caughtUp)
}

func (p *pilot) owns(m *model, e entity.ID, client netsync.ClientID) bool {
	return client != 0 && m.get(e, owners).A == int(client)
}

func (p *pilot) sees() map[entity.ID]bool {
	seen, client := maps.Clone(p.model.living), p.network.clientNamed(pilotName)
	maps.DeleteFunc(seen, func(e entity.ID, _ bool) bool { return p.model.has(e, reds) && !p.owns(p.model, e, client) })
	return seen
}

func (p *pilot) fillView(client netsync.ClientID) {
	view := p.network.host.Load().View(client)
	view.ShowOnly(slices.Values(slices.DeleteFunc(p.model.entities(), func(e entity.ID) bool { return p.model.has(e, reds) })))
	for _, e := range p.model.having(owners) {
		if p.owns(p.model, e, client) {
			view.Keep(e)
		}
	}
}

func (p *pilot) press() keys {
	if p.calm {
		return keys{}
	}
	p.serial++
	input := keys{Serial: p.serial, Move: p.IntN(3) - 1, Throw: p.oneIn(4)}
	now, _ := stamps.get(p.peer.node, entity.ID{})
	if seen := slices.DeleteFunc(slices.Collect(p.peer.everyone.All()), entity.ID.IsLocal); len(seen) > 0 {
		input.Who = oneOf(p.sim, seen...)
		input.Epoch, input.Birth = now.B, p.peer.shown[now.A].get(input.Who, births).A
	}
	return input
}

func (p *pilot) runFrame() {
	n := p.peer.node
	failed := p.survive(p.sometimes(oneOf(p.sim, inWatcher, inSystem)), func() error { return n.app.Update(frameTime) })
	synctest.Wait()
	if err := p.client.Net().Err(); errors.Is(err, netsync.ErrProtocol) {
		p.failf("the pilot gave up its connection: %v", err)
	}
	held := p.read(n)
	frame := held.get(entity.ID{}, stamps).A
	p.notef("the pilot is %d ticks ahead of frame %d", p.client.Stats().Ahead, frame)
	for _, w := range p.whooshes.Consume() {
		if then, again := p.heard[w]; again && then > p.jumpedAt {
			p.failf("the pilot heard %+v twice", w)
		}
		p.heard[w] = frame
	}
	drawn := map[entity.ID]bool{}
	for e := range p.drawing.All() {
		if drawn[e] {
			p.failf("the pilot draws %v twice", e)
		}
		drawn[e] = true
	}
	if failed == nil && frame > 0 {
		p.checkRunners(held, p.peer.shown[frame])
	}
}

func (p *pilot) checkRunners(held, state *model) {
	for _, e := range state.having(owners, movers) {
		want := state.get(e, movers)
		if !p.owns(state, e, p.client.Net().ID()) || want.B > 0 {
			continue
		}
		for ahead := range uint64(p.client.Stats().Ahead) {
			want.A += p.played[state.tick+ahead].Move
		}
		if !held.has(e, movers) || held.get(e, movers) != want {
			p.failf("on the pilot the runner %v is %s, want %v", e, held.show(cell{e, movers}), want)
		}
	}
}

func (p *pilot) caughtUp() error {
	held, want := p.read(p.peer.node), p.network.viewOf(p.peer)
	for _, m := range []*model{held, want} {
		maps.DeleteFunc(m.cells, func(c cell, _ value) bool { return c.kind.resource })
	}
	if err := held.differ(want); err != nil {
		return fmt.Errorf("on the pilot %w (its last error: %w)", err, p.client.Net().Err())
	}
	if locals := p.peer.Len() - len(held.living); locals > 0 {
		return fmt.Errorf("the pilot is left with %d predicted spawns", locals)
	}
	if ahead := p.client.Stats().Ahead; ahead == 0 || ahead > 20 || p.client.Net().ID() == 0 {
		return fmt.Errorf("the pilot is %d ticks ahead (its last error: %w)", ahead, p.client.Net().Err())
	}
	return nil
}
