package predict

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

// ClientConfig adjusts a client.
type ClientConfig[I any] struct {
	// Input gives the player's input, once a tick. It is required.
	Input func() I
	// Net adjusts the netsync.Client.
	Net netsync.ClientConfig
}

// Aids are a client's means of hiding the network. The zero value has them all off.
type Aids struct {
	// Prediction has the client play its own entities ahead of the server.
	Prediction bool
	// Repeats is how many earlier inputs go with each one, against loss. The most is 15.
	Repeats int
	// Smoothing is how long a [Drawing] takes to follow a correction.
	Smoothing time.Duration
	// Delay is how long after their states arrive other entities are drawn, so that
	// there is a later one to move towards.
	Delay time.Duration
}

// ClientStats describes a [Client] over all its connections.
type ClientStats struct {
	// Corrections counts the times that a state differed from what was predicted for it.
	Corrections int
	// Replayed counts the ticks that were played again.
	Replayed int
	// Ahead is how many ticks the client is ahead of the last state.
	Ahead int
}

// Client plays a [Game] on a server. Its methods need the group to themselves.
type Client[I any] struct {
	screen
	game   Game[I]
	sample func() I
	net    *netsync.Client
	app    *schedule.App
	tape   *tape[I]
	clock  clock

	announced         announced
	connection        netsync.ClientID // that the clock and the tape belong to
	correctionsBefore int              // that connection
	newEpoch          bool
	passed            float64 // the timeline's tick at the start of the last frame
	ticksRun          int     // in this frame
	backlog           float64 // about how many ticks this frame has yet to run
}

// screen is the part of a Client that does not depend on the type of input.
type screen struct {
	*prediction
	timeline *netsync.Timeline
	aids     Aids
	elapsed  *time.Duration
	alpha    float64 // how far the frame is between the last two ticks
	drawn    float64 // the moment at which other entities were last drawn
}

// NewClient makes g a replica of the server that dial reaches. Give its Plugin to schedule.New.
func NewClient[I any](g *group.Group, game Game[I], dial netsync.Dialer, config ClientConfig[I]) *Client[I] {
	if config.Input == nil {
		mistake("the ClientConfig has no Input; give it the function that reads the player's controls")
	}
	config.Net.Events = game.events(config.Net.Events)
	c := &Client[I]{game: game, sample: config.Input, net: netsync.NewClient(g, dial, config.Net)}
	c.prediction, c.elapsed = newPrediction(g), &c.clock.elapsed
	c.aids = Aids{Prediction: true, Repeats: 3, Smoothing: 100 * time.Millisecond, Delay: 100 * time.Millisecond}
	c.timeline = netsync.NewTimeline(c.net, c.aids.Delay)
	store.Open(c.net).BeforeStates, store.Open(c.net).Voided = c.expose, c.dropInputs
	c.record.StandsIn = c.isProvisional
	group.OnRemove(g, c.buryUnadopted)
	store.Follow(c.record, c, (*Client[I]).jumped)
	return c
}

// Plugin returns the plugin "predict". It receives when a frame starts, plays
// [Game.Step] in [Phase], and sends before schedule.FrameEnd.
// It sets the app's time scale, to stay just ahead of the server.
func (c *Client[I]) Plugin() schedule.Plugin {
	return plugin(
		receiving.System("predict/receive", c.receive),
		Phase.System("predict/step", c.playTick),
		sending.System("predict/send", c.send),
	)
}

// Net returns the netsync.Client, for its ID, its last error and its statistics.
func (c *Client[I]) Net() *netsync.Client { return c.net }

// Timeline returns the moment at which other entities are drawn, for netsync.NewDelayedEvents.
func (c *Client[I]) Timeline() *netsync.Timeline { return c.timeline }

// Aids returns the aids in use. At first they are prediction, 3 repeats, and 100 ms each of smoothing and delay.
func (c *Client[I]) Aids() Aids { return c.aids }

// SetAids changes the aids, at any time.
func (c *Client[I]) SetAids(aids Aids) {
	if aids.Repeats < 0 || aids.Repeats >= mostInputs || aids.Smoothing < 0 || aids.Delay < 0 {
		mistake("the aids %+v are out of range; Repeats is 0 to %d, and no time is negative", aids, mostInputs-1)
	}
	c.aids = aids
	c.timeline.SetDelay(aids.Delay)
}

// Predict marks an entity of the server that is not this client's, such as a ball,
// as predicted too, or takes the mark away. It counts from the next state on, while e has
// an [Owner], until e dies or leaves the view. The client plays it with the zero input. A budget holds back
// none of the first 256 that are marked.
func (c *Client[I]) Predict(e entity.ID, on bool) {
	if on && !e.IsLocal() {
		c.marked[e] = true
	} else {
		delete(c.marked, e)
	}
}

// Stats describes the client.
func (c *Client[I]) Stats() ClientStats {
	stats := c.stats
	stats.Ahead = int(c.now - c.confirmed)
	return stats
}

// dropInputs keeps the inputs that name a voided entity from being sent or played again.
func (c *Client[I]) dropInputs(voids func(entity.ID) bool) {
	if c.tape != nil && c.tape.dropNaming(voids) > 0 {
		c.unsound = true
	}
}

func (c *Client[I]) jumped(jump store.Jump) {
	if jump.NewEpoch {
		c.dropInputs(jump.Voids)
	}
	c.void(jump.Voids)
	c.newEpoch = c.newEpoch || jump.NewEpoch
	c.unsound = c.unsound || jump.Cause != store.Undoing // playTick sees to its own undoing
}

func (c *Client[I]) receive(setup *schedule.Setup) schedule.Func {
	requireUnused(setup, c.group, c.app != nil)
	setup.TakeGroup()
	c.app = setup.App()
	c.clock.step = c.app.FixedStep()
	c.tape = newTape(c.game, c.clock.step)
	timings := schedule.NewReader[timing](setup)
	return func(t schedule.Time) error {
		c.clock.elapsed += t.Delta
		c.drawn, c.ticksRun = c.timeline.Tick(), 0
		c.forgetBuried()
		c.backlog = min(c.clock.ticks(t.Delta), mostInputs)
		err := c.update()
		for _, answer := range timings.Consume() {
			c.clock.observe(answer)
		}
		return err
	}
}

// forgetBuried forgets the dead that the timeline no longer shows. Where it goes back, it has passed a restore.
func (c *Client[I]) forgetBuried() {
	rewound := c.drawn < c.passed
	c.passed = c.drawn
	maps.DeleteFunc(c.buried, func(_ entity.ID, death uint64) bool { return rewound || float64(death) <= c.drawn })
}

// update does the networking, and puts the prediction right if a state has come or it is unsound.
func (c *Client[I]) update() error {
	errNet := c.net.Update()
	var predicted netsync.ClientID
	if c.aids.Prediction {
		predicted = c.net.ID()
	}
	if predicted != c.client || c.net.ID() != c.connection || c.unsound {
		c.expose()
	}
	if !c.exposed {
		return errNet
	}
	tick := c.net.Stats().ServerTick
	if c.net.ID() != c.connection || c.newEpoch || c.tape.isFarBeyond(c.now, tick) {
		c.startOver(tick)
		clear(c.tape.slots)
		c.app.SetTimeScale(1)
	}
	c.client = predicted
	return errors.Join(errNet, c.reconcile(tick), c.checkPace())
}

// startOver forgets the clock and the inputs, which were meant for another game.
func (c *Client[I]) startOver(tick uint64) {
	if c.connection != c.net.ID() {
		c.correctionsBefore = c.stats.Corrections
	}
	if c.connection != c.net.ID() || c.newEpoch { // through a restore the server keeps the marks
		c.announced = announced{}
	}
	c.connection, c.newEpoch = c.net.ID(), false
	c.now, c.unsound = tick, true
	c.effects = effects{}
	c.clock.reset()
}

func (c *Client[I]) checkPace() error {
	if server, known := resources.Get[pace](c.group); known && server.Step != c.clock.step {
		return fmt.Errorf("predict: the server's tick lasts %v and this client's %v; give both the same schedule.Config.Step", server.Step, c.clock.step)
	}
	return nil
}

func (c *Client[I]) playTick(setup *schedule.Setup) schedule.Func {
	var tick *Tick[I]
	tick = newTick(setup.TakeGroup(), c.game, c.clock.step, c.prediction, func(client netsync.ClientID) (input I) {
		if client == c.client {
			return c.tape.input(tick.Number)
		}
		return input
	})
	c.play = tick.play
	return func(schedule.Time) error {
		c.ticksRun++
		c.backlog = max(c.backlog-1, 0)
		if c.connection == 0 || c.exposed || !c.clock.synced() {
			return nil
		}
		next, due := c.clock.next(c.now, c.backlog)
		if !due || next >= c.confirmed+c.tape.horizon {
			return nil
		}
		input := withoutLocals(read(c.sample)) // first, as it may draw
		c.tape.put(next, input, lagOf(next, c.drawn))
		from := c.effects.flushes
		rollback.AfterTransaction(c.record, func(kept bool) {
			if !kept {
				c.unsound = true
				c.effects.unsend(from)
			}
		})
		return c.advance(next)
	}
}

func (c *Client[I]) send(setup *schedule.Setup) schedule.Func {
	g := setup.TakeGroup()
	return func(t schedule.Time) error {
		c.alpha = t.Alpha
		if c.connection != 0 {
			c.announced.update(g, c.predictedMarks())
		}
		if c.ticksRun > 0 && c.connection != 0 {
			m := c.tape.message(c.now, uint64(min(c.ticksRun+c.aids.Repeats, mostInputs)))
			m.Sent, m.Corrections = c.clock.stamp(), uint32(c.stats.Corrections-c.correctionsBefore)
			events.Send(g, m)
			if c.clock.synced() {
				c.app.SetTimeScale(c.clock.pace(m.Last))
			}
		}
		return c.update()
	}
}

func (c *Client[I]) predictedMarks() map[entity.ID]bool {
	if !c.aids.Prediction {
		return nil
	}
	return c.marked
}

// Close takes the prediction back, so that the group is as the server last sent it,
// and then does what netsync.Client.Close does. Call it after the app's last frame.
func (c *Client[I]) Close() error {
	c.expose()
	c.startOver(c.confirmed)
	c.client, c.connection = 0, 0
	return errors.Join(c.reconcile(c.confirmed), c.net.Close())
}
