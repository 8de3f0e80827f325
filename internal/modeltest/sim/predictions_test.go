package sim

import (
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// The server is that of package predict, and plays the runners and darts of one client, the
// pilot. Each input is played in the tick that it was made for, and never names a stranger.
type (
	keys struct {
		Serial, Move int // the Serial of a guess is zero
		Throw        bool
		Who          entity.ID
		Epoch, Birth int
	}
	// A mover is a runner, or with a Life a dart.
	mover  struct{ Place, Life int }
	whoosh struct {
		By     entity.ID
		Serial int
	}
)

var (
	movers = component("mover", "core",
		func(m *mover, v value) { *m = mover{v.A, v.B} },
		func(m mover) value { return value{A: m.Place, B: m.Life} }).guard()
	owners = builtIn("owner",
		func(o *predict.Owner, v value) { o.Client = netsync.ClientID(v.A) },
		func(o predict.Owner) value { return value{A: int(o.Client)} }).guard()
)

type predictions struct {
	*sim
	madeFor map[int]uint64 // the tick of each input, as the pilot played it
	past    *predict.Past[mover]
}

func init() {
	register(func(s *sim) {
		p := &predictions{sim: s, madeFor: map[int]uint64{}}
		s.kinds = append(s.kinds, movers, owners)
		s.plugins = append(s.plugins, p.serverPlugin, func(n *node) schedule.Plugin {
			return schedule.Plugin{Name: "seats", Systems: []schedule.System{onServer(n, schedule.PreUpdate, "seat the pilot", p.seat)}}
		})
		s.started = append(s.started, func() { newPilot(p) })
	})
}

func (p *predictions) game() predict.Game[keys] {
	return predict.Game[keys]{
		Step: func(g *group.Group) func(*predict.Tick[keys]) error {
			return func(t *predict.Tick[keys]) error { return p.step(g, t) }
		},
		Guess: func(last keys) keys { return keys{Move: last.Move} },
	}
}

// predictTypes is for the nodes that have neither of the package's plugins.
var predictTypes = predict.NewServer(group.New(), new(predictions).game(), predict.ServerConfig[keys]{}).Plugin().Types

func (p *predictions) serverPlugin(n *node) schedule.Plugin {
	if n.name != serverName {
		return schedule.Plugin{Name: "predict"}
	}
	n.game = predict.NewServer(n.Group, p.game(), predict.ServerConfig[keys]{Net: p.network.configs().server})
	p.past = predict.Remember[mover](n.game, nil)
	return n.game.Plugin()
}

// seat leaves the pilot one or two runners, counting their copies, and nobody else any.
func (p *predictions) seat() {
	pilot, seats := p.network.clientNamed(pilotName), 2
	for _, e := range p.model.having(owners, movers) {
		switch {
		case p.model.get(e, movers).B > 0:
		case p.model.get(e, owners).A == int(pilot) && seats > 0:
			seats--
		default:
			p.server.Despawn(e)
			p.despawn(e)
		}
	}
	if pilot != 0 && seats == 2 {
		p.spawn(p.server.Spawn(predict.Owner{Client: pilot}, mover{}), map[*kind]value{owners: {A: int(pilot)}, movers: {}})
	}
}

// step changes the model too, if it runs on the server.
func (p *predictions) step(g *group.Group, t *predict.Tick[keys]) error {
	for e, input := range t.Actors() {
		m, _ := group.Get[mover](g, e)
		p.checkInput(t, input)
		if m.Life == 1 {
			t.Despawn(e)
			p.onServerOnly(t, func() { p.despawn(e) })
			continue
		}
		m = mover{m.Place + input.Move, max(m.Life-1, 0)}
		group.Set(g, e, m)
		p.onServerOnly(t, func() { p.set(e, map[*kind]value{movers: {A: p.model.get(e, movers).A + input.Move, B: m.Life}}) })
		if input.Throw && m.Life == 0 {
			dart := t.Spawn(e, mover{m.Place, 3})
			p.onServerOnly(t, func() { p.spawn(dart, map[*kind]value{owners: p.model.get(e, owners), movers: {A: m.Place, B: 3}}) })
			predict.Emit(t, e, whoosh{e, input.Serial})
		}
	}
	if !t.Authority {
		p.trap.spring(inSystem)
		return nil
	}
	for e := range p.past.All(p.network.clientNamed(pilotName)) {
		if !slices.Contains(p.model.having(movers), e) {
			p.failf("the past has %v, which is no mover", e)
		}
	}
	return nil
}

func (p *predictions) onServerOnly(t *predict.Tick[keys], do func()) {
	if t.Authority {
		do()
	}
}

func (p *predictions) checkInput(t *predict.Tick[keys], input keys) {
	if input.Serial == 0 {
		return
	}
	if tick, known := p.madeFor[input.Serial]; known && tick != t.Number {
		p.failf("the input %+v was played in the ticks %d and %d", input, tick, t.Number)
	}
	p.madeFor[input.Serial] = t.Number
	if !t.Authority || input.Who.IsZero() {
		return
	}
	if input.Epoch != p.epoch {
		p.failf("in epoch %d the server played the input %+v", p.epoch, input)
	}
	// Under a budget the pilot's copy may be older than its frame, so the birth is not known.
	if !p.budgeted && p.model.living[input.Who] && p.model.get(input.Who, births).A != input.Birth {
		p.failf("the input %+v reached a stranger", input)
	}
}
