package predict

import (
	"encoding/binary"
	"hash/crc32"
	"iter"
	"reflect"
	"slices"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/tags"
)

// Tick is one call of the function from [Game.Step], and is good until that returns.
type Tick[I any] struct {
	// Number is the server's tick. A client plays it before the server does.
	Number uint64
	// Delta is the game time of a tick.
	Delta time.Duration
	// Authority is true on the server, for what clients do not predict.
	Authority bool

	group    *group.Group
	owners   group.Key[Owner]
	origins  group.Key[origin]
	disabled *tags.Set
	end      end
	step     func(*Tick[I]) error
	input    func(netsync.ClientID) I
	actors   []actor
	acting   actor            // the one that Actors has yielded, or zero
	spawns   map[brood]uint32 // how many of each there are in this tick
	playing  bool
}

// end is the part of a tick that differs between a server and a client.
type end interface {
	// spawn is given the components with the Owner and the origin last.
	spawn(by, born actor, components []any) entity.ID
	// despawn is given the actor that is being played, or zero.
	despawn(by actor, e entity.ID) bool
	emit(effect effect)
}

func newTick[I any](g *group.Group, game Game[I], delta time.Duration, on end, input func(netsync.ClientID) I) *Tick[I] {
	t := &Tick[I]{
		Delta: delta, group: g, owners: group.KeyOf[Owner](g), origins: group.KeyOf[origin](g),
		disabled: tags.Disabled(g), end: on, step: game.Step(g), input: input, spawns: map[brood]uint32{},
	}
	if t.step == nil {
		mistake("Game.Step returned nil; return the function that plays a tick")
	}
	return t
}

// play runs the game's step for those entities. Their quantized fields are rounded
// before and after, so that the server goes on from the values that it sends.
func (t *Tick[I]) play(number uint64, entities iter.Seq[entity.ID]) error {
	t.Number, t.actors = number, t.actors[:0]
	for e := range entities {
		if a, ok := t.actorOf(e); ok {
			t.actors = append(t.actors, a)
		}
	}
	slices.SortFunc(t.actors, actor.compare)
	clear(t.spawns)
	t.quantize()
	t.playing = true
	defer func() { t.playing = false }()
	err := t.step(t)
	t.quantize()
	return err
}

func (t *Tick[I]) quantize() {
	for _, a := range t.actors {
		quantize(store.Open(t.group), a.entity)
	}
}

func (t *Tick[I]) actorOf(e entity.ID) (actor, bool) {
	owner, owned := t.owners.Get(e)
	born, _ := t.origins.Get(e)
	return actor{entity: e, origin: born, client: owner.Client}, owned && !t.disabled.Has(e)
}

func (t *Tick[I]) requirePlaying(call string) {
	if !t.playing {
		mistake("%s is called after the step has returned; do not keep the Tick", call)
	}
}

func (t *Tick[I]) requireActor(call string, e entity.ID) actor {
	t.requirePlaying(call)
	a, owned := t.actorOf(e)
	if !owned {
		mistake("%s is given %v, which is dead, is disabled or has no predict.Owner; pass an entity from Tick.Actors, before despawning it", call, e)
	}
	return a
}

// Actors yields the entities to play, each with its owner's input: on the server
// all that have an [Owner], and on a client those that it predicts. The order is the
// same on both. The loop may spawn and despawn. A new entity first acts in the next tick.
func (t *Tick[I]) Actors() iter.Seq2[entity.ID, I] {
	return func(yield func(entity.ID, I) bool) {
		defer func(outer actor) { t.acting = outer }(t.acting)
		for _, a := range t.actors {
			newborn := a.origin.Key != 0 && a.origin.Tick == t.Number
			if newborn || !t.owners.Has(a.entity) || t.disabled.Has(a.entity) {
				continue
			}
			t.acting = a
			if !yield(a.entity, t.input(a.client)) {
				return
			}
		}
	}
}

// Spawn makes an entity that has the same [Owner] as by. On a client it is local,
// until it is [Adopted] or [Withdrawn]. The two ends match their spawns by the tick,
// the actor, the first component that is sent, and their order among those.
func (t *Tick[I]) Spawn(by entity.ID, components ...any) entity.ID {
	parent := t.requireActor("Tick.Spawn", by)
	kind := brood{by, t.kindOf(components)}
	t.spawns[kind]++
	seed := binary.LittleEndian.AppendUint64(make([]byte, 0, 64), parent.identity())
	seed = binary.LittleEndian.AppendUint32(seed, t.spawns[kind])
	seed = append(seed, kind.component...)
	born := actor{origin: origin{Tick: t.Number, Key: max(crc32.ChecksumIEEE(seed), 1)}, client: parent.client}
	born.entity = t.end.spawn(parent, born, append(slices.Clip(components), Owner{born.client}, born.origin))
	t.actors = append(t.actors, born)
	return born.entity
}

// brood is the spawns of one actor that begin with the same sent component.
type brood struct {
	by        entity.ID
	component string
}

func (t *Tick[I]) kindOf(components []any) string {
	for _, value := range components {
		if c := store.Open(t.group).ByType.Get(reflect.TypeOf(value)); c != nil && hasSentValues(c) {
			return c.Name
		}
	}
	return ""
}

// Despawn despawns any entity, and reports whether it was there. A client only
// disables it, and brings it back if the server disagrees.
func (t *Tick[I]) Despawn(e entity.ID) bool {
	t.requirePlaying("Tick.Despawn")
	return t.end.despawn(t.acting, e)
}

// Emit sends an event of this machine, such as a sound, that the actor by has caused.
// A client sends it once, however often it plays the tick, and also if a correction
// moves it to another tick. A server sends it for every actor, so its host hears them all.
func Emit[E comparable, I any](t *Tick[I], by entity.ID, event E) {
	t.end.emit(effect{
		tick: t.Number, by: t.requireActor("predict.Emit", by).identity(), event: event,
		send: func() { events.Send(t.group, event) },
	})
}
