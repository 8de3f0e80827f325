package predict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// Game is what a server and its clients have in common. I is one player's input
// for one tick, and its zero value means that nothing is pressed.
type Game[I any] struct {
	// Step is called once on each end, and returns the function that plays a tick for
	// the entities that have an [Owner]. A client calls that again for ticks that
	// it got wrong. So it keeps nothing in variables, and it changes only those
	// entities, and only their sent components and tags, unless Tick.Authority is set.
	Step func(g *group.Group) func(t *Tick[I]) error
	// Valid, if set, is asked by the server about each input. One that it refuses is
	// counted and treated as lost.
	Valid func(input I) bool
	// Guess, if set, makes the input of a tick that lacks one from the last that came,
	// for example by releasing the trigger. The default repeats it. After a quarter of
	// a second the input is zero.
	Guess func(last I) I
	// Events lists the game's own events that cross the network.
	Events []netsync.Event
}

// Owner is the component of an entity that [Game.Step] plays. Its client predicts
// it, and it gets that client's input. With no Client it gets the zero input.
type Owner struct{ Client netsync.ClientID }

// Phase is where [Game.Step] runs, in each tick between schedule.PreUpdate and schedule.Update.
var Phase = schedule.PhaseBefore(schedule.Update, "predict")

// The network is read and written outside the ticks, so an undone tick is never sent.
var (
	receiving = schedule.PhaseBefore(schedule.FrameStart, "predict receive")
	sending   = schedule.PhaseBefore(schedule.FrameEnd, "predict send")
)

// remembering is where the group is as a state would have shown it, also in a frame of several ticks.
var remembering = schedule.PhaseBefore(schedule.PreUpdate, "predict remember")

// origin is the component of an entity from [Tick.Spawn]. Both ends work out the
// same one, by which a client knows the server's entity for its own.
type origin struct {
	Tick uint64
	Key  uint32
}

// provisional is the component of a predicted spawn.
type provisional struct{}

// pace is the server's schedule.Config.Step, which a client must share.
type pace struct{ Step time.Duration }

func plugin(systems ...schedule.System) schedule.Plugin {
	note := member.Define[origin]("predict.origin")
	store.Open(note).Note = true // a copy is not the entity that a client has predicted
	return schedule.Plugin{
		Name:  "predict",
		World: "predict",
		Types: []member.Definition{
			member.Define[Owner]("predict.owner"),
			note,
			member.Define[provisional]("predict.provisional", member.Transient()),
			member.DefineResource[pace]("predict.pace"),
		},
		Systems: systems,
	}
}

// events returns the game's events, those of a configuration, and this package's.
func (game Game[I]) events(more []netsync.Event) []netsync.Event {
	if game.Step == nil {
		mistake("the Game has no Step; give it the rules that both ends run")
	}
	return slices.Concat(game.Events, more, []netsync.Event{
		netsync.FromClient[inputs[I]]("predict.inputs").Unreliable(),
		netsync.FromClient[mark]("predict.mark"),
		netsync.FromServer[timing]("predict.timing").Unreliable(),
	})
}

// actor is an entity with an Owner, as a tick plays it.
type actor struct {
	entity entity.ID
	origin origin // zero unless Tick.Spawn made it
	client netsync.ClientID
}

// compare orders actors alike on both ends, though a predicted spawn has another handle there.
func (a actor) compare(b actor) int {
	return cmp.Or(cmp.Compare(a.origin.Tick, b.origin.Tick), cmp.Compare(a.origin.Key, b.origin.Key), entity.Compare(a.entity, b.entity))
}

// identity is the same on both ends.
func (a actor) identity() uint64 {
	if a.origin != (origin{}) {
		return 1<<63 | a.origin.Tick<<32 | uint64(a.origin.Key)
	}
	return uint64(a.entity.Generation())<<32 | uint64(a.entity.Index())
}

// ticksIn returns how many ticks last at least that long.
func ticksIn(d, step time.Duration) uint64 { return uint64((d + step - 1) / step) }

func mistake(format string, args ...any) { panic("predict: " + fmt.Sprintf(format, args...)) }
