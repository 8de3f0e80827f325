package netsync

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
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
// On a connection each event arrives once, in the order sent.
type Event struct {
	name       string
	fromClient bool
	unreliable bool
	codec      *codec.Codec
	// allocate returns a new zero value of the declared type.
	allocate func() unsafe.Pointer
	// outlet starts collecting the events that a group has to send.
	outlet func(g *group.Group) outlet
	// inlet connects the channel that a group receives the events on.
	inlet func(g *group.Group) inlet
}

// FromClient declares an event that a client sends with events.Send on its
// group, and the server reads on its own as a [From]. It panics if some value of
// T would not arrive exactly, and names the field.
func FromClient[T any](name string) Event {
	return declare(name, true,
		func(event *T) (ClientID, *T) { return 0, event },
		func(from *From[T]) (*ClientID, *T) { return &from.Client, &from.Event })
}

// FromServer declares an event that the server sends with [SendTo] or
// [Broadcast], and a client reads on its group. It panics as [FromClient] does.
func FromServer[T any](name string) Event {
	return declare(name, false,
		func(to *To[T]) (ClientID, *T) { return to.Client, &to.Event },
		func(event *T) (*ClientID, *T) { return new(ClientID), event })
}

// Unreliable returns the event as one that is sent once and at once: it may be lost
// or overtake others, and it waits for no connection and for nothing that was lost.
// That suits what the next tick repeats, such as input. A client that sends too many
// loses those and keeps its connection.
//
// It is a datagram on a [DatagramConn] if it takes at most about 1,000 bytes, and
// otherwise travels with the other events.
func (e Event) Unreliable() Event {
	e.unreliable = true
	return e
}

// Received repeats each event that has come over the network, so that those of
// different types can be read in the order in which they were sent. It is sent
// only on a group for which a reader of it has been made, with events.NewReader
// or schedule.NewReader.
type Received struct {
	Client ClientID // the sender; zero for the server
	Event  any      // a T, not a From[T]
	named  []entity.ID
}

// declare makes an event of type T that is sent as an Out and read as an In.
// The functions take those apart.
func declare[T, Out, In any](name string, fromClient bool, openOut func(*Out) (to ClientID, event *T), openIn func(*In) (sender *ClientID, event *T)) Event {
	c, err := codec.For(reflect.TypeFor[T]())
	if err != nil {
		panic(fmt.Sprintf("netsync: event %q (%v): %v", name, reflect.TypeFor[T](), err))
	}
	e := Event{name: name, fromClient: fromClient, codec: c}
	e.allocate = func() unsafe.Pointer { return unsafe.Pointer(new(T)) }
	e.outlet = func(g *group.Group) outlet {
		port := connect(g, func(out *Out) []entity.ID {
			_, event := openOut(out)
			return e.named(unsafe.Pointer(event))
		})
		tap := port.Tap()
		drain := func(yield func(ClientID, unsafe.Pointer, store.Turn)) uint64 {
			return tap.Drain(func(out *Out, turn store.Turn) {
				to, event := openOut(out)
				yield(to, unsafe.Pointer(event), turn)
			})
		}
		return outlet{drain: drain, close: tap.Close, drop: port.Drop, dropped: droppedFromNow(port)}
	}
	e.inlet = func(g *group.Group) inlet {
		port := connect(g, func(in *In) []entity.ID {
			_, event := openIn(in)
			return e.named(unsafe.Pointer(event))
		})
		wrap := func(from ClientID, value unsafe.Pointer) (in In) {
			sender, event := openIn(&in)
			*sender, *event = from, *(*T)(value)
			return in
		}
		return inlet{
			deliver: func(from ClientID, value unsafe.Pointer) { port.Deliver(wrap(from, value)) },
			send:    func(from ClientID, value unsafe.Pointer) { events.Send(g, wrap(from, value)) },
			box:     func(value unsafe.Pointer) any { return *(*T)(value) },
			hasten:  port.Hasten,
			drop:    port.Drop,
			dropped: droppedFromNow(port),
		}
	}
	return e
}

// outlet collects the events of one channel, and inlet delivers them to one. Their
// pointers are to values of the declared type.
type outlet struct {
	drain   func(yield func(to ClientID, event unsafe.Pointer, turn store.Turn)) (missed uint64)
	close   func()
	drop    func(voids func(entity.ID) bool)
	dropped func() int
}

type inlet struct {
	// deliver is for what the network has brought, and send for what a rewind may take back.
	deliver, send func(sender ClientID, event unsafe.Pointer)
	box           func(event unsafe.Pointer) any
	hasten        func()
	drop          func(voids func(entity.ID) bool)
	dropped       func() int
}

// connect returns the port of a group's channel for T.
func connect[T any](g *group.Group, named func(*T) []entity.ID) store.Port[T] {
	events.NewReader[T](g).Close() // makes the channel
	port := store.PortOf[T](g)
	port.Connect(named)
	return port
}

// namesNothing is for the built-in events, which hold no handle.
func namesNothing[T any](*T) []entity.ID { return nil }

func droppedFromNow[T any](port store.Port[T]) func() int {
	before := port.Dropped()
	return func() int { return port.Dropped() - before }
}

// named lists the entities whose handles a value holds.
func (e *Event) named(value unsafe.Pointer) []entity.ID {
	if !e.codec.HasHandles() {
		return nil
	}
	var named []entity.ID
	_ = e.codec.Remap(value, 1, func(id entity.ID) entity.ID { // a value that fails here cannot be sent either
		named = append(named, id)
		return id
	})
	return named
}

// encode appends a value. A panic in its marshaler becomes the error.
func (e *Event) encode(buf []byte, value unsafe.Pointer) (data []byte, err error) {
	defer catch(&err, "its marshaler")
	return e.codec.AppendShared(buf, value)
}
