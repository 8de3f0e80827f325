package netsync

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// ClientID names one connection to a server, counting from 1. A client that
// connects again gets a new one; [Joined] says who it is.
type ClientID uint64

// Everyone stands for all clients in a [To].
const Everyone ClientID = math.MaxUint64

// From is how a client's event appears among the server's.
type From[T any] struct {
	Client ClientID
	Event  T
}

// To is an event that the server's next Update sends on. The client reads it as
// a plain T, after the state of that Update.
type To[T any] struct {
	Client ClientID
	Event  T
}

// addressed is implemented by every To.
type addressed interface{ eventType() reflect.Type }

func (To[T]) eventType() reflect.Type { return reflect.TypeFor[T]() }

// SendTo sends a [To] for one client on the server's group. It reaches nobody
// if that client has left.
func SendTo[T any](g events.Host, client ClientID, event T) {
	events.Send(g, To[T]{Client: client, Event: event})
}

// Broadcast is [SendTo] for [Everyone], whatever their views.
func Broadcast[T any](g events.Host, event T) { SendTo(g, Everyone, event) }

// Event declares a type of event that crosses the network. The server and its
// clients are given the same list.
//
// On a connection each event arrives once, and those of one type in order. There
// is no order between types: events that must keep one need to share a type.
type Event struct {
	name       string
	fromClient bool
	codec      *codec.Codec
	// tap starts collecting the events to send from a group.
	tap func(*group.Group) tap
	// decode reads one event. An error is left in the reader.
	decode func(*wire.Reader, ClientID, *codec.Allowance) delivery
}

// delivery puts one received event into a group.
type delivery func(*group.Group)

// FromClient declares an event that a client sends with events.Send on its
// group, and the server reads on its own as a [From]. It panics if some value of
// T would not arrive exactly, and names the field.
func FromClient[T any](name string) Event {
	c := eventCodec[T](name)
	return Event{
		name: name, fromClient: true, codec: c,
		tap: func(g *group.Group) tap {
			return newTap(g, func(event *T) (ClientID, unsafe.Pointer) { return 0, unsafe.Pointer(event) })
		},
		decode: func(r *wire.Reader, sender ClientID, room *codec.Allowance) delivery {
			from := From[T]{Client: sender, Event: readEvent[T](c, r, room)}
			return func(g *group.Group) { events.Send(g, from) }
		},
	}
}

// FromServer declares an event that the server sends with [SendTo] or
// [Broadcast], and a client reads on its group. It panics as [FromClient] does.
func FromServer[T any](name string) Event {
	c := eventCodec[T](name)
	return Event{
		name: name, codec: c,
		tap: func(g *group.Group) tap {
			return newTap(g, func(to *To[T]) (ClientID, unsafe.Pointer) { return to.Client, unsafe.Pointer(&to.Event) })
		},
		decode: func(r *wire.Reader, _ ClientID, room *codec.Allowance) delivery {
			event := readEvent[T](c, r, room)
			return func(g *group.Group) { events.Send(g, event) }
		},
	}
}

func eventCodec[T any](name string) *codec.Codec {
	c, err := codec.For(reflect.TypeFor[T]())
	if err != nil {
		panic(fmt.Sprintf("netsync: event %q (%v): %v", name, reflect.TypeFor[T](), err))
	}
	return c
}

func readEvent[T any](c *codec.Codec, r *wire.Reader, room *codec.Allowance) (event T) {
	if err := cmp.Or(room.Spend(1, c.Size()), c.ReadWithin(r, unsafe.Pointer(&event), room)); err != nil {
		r.Fail(err)
	}
	return event
}

// tap collects the events of one channel. The pointers that it yields are to
// values of the declared type.
type tap interface {
	drain(yield func(to ClientID, event unsafe.Pointer)) (missed uint64)
	close()
}

type channelTap[E any] struct {
	reader *events.Reader[E]
	missed uint64
	open   func(*E) (ClientID, unsafe.Pointer)
}

func newTap[E any](g *group.Group, open func(*E) (ClientID, unsafe.Pointer)) tap {
	return &channelTap[E]{reader: events.NewReader[E](g), open: open}
}

func (t *channelTap[E]) drain(yield func(ClientID, unsafe.Pointer)) uint64 {
	sent := t.reader.Consume()
	for i := range sent {
		yield(t.open(&sent[i]))
	}
	before := min(t.missed, t.reader.Missed()) // a rollback takes the count back
	t.missed = t.reader.Missed()
	return t.missed - before
}

func (t *channelTap[E]) close() { t.reader.Close() }
