package netseam

import "context"

// Conn is a netsync.Conn.
type Conn interface {
	Send(msg []byte) error
	Receive(limit int) ([]byte, error)
	Close() error
	RemoteAddr() string
}

// Gateway is what a zone knows of one [Edge].
type Gateway struct {
	ID   uint64
	Seen uint64 // the number of its last join, leave or event that the game has been given
}

// Player is a client of a gateway. Its id is the same there and in the zone.
type Player struct {
	Client  uint64
	Name    string
	Gateway uint64
}

// Roster is where a [Hub] keeps its gateways and players, so that they are stored with
// the game's state and the next owner of the zone goes on from them.
type Roster interface {
	Gateways() []Gateway
	SetGateway(Gateway)
	RemoveGateway(id uint64)
	Players() []Player
	// Refusal returns why a player of that name is turned away, or nil.
	Refusal(name string) error
	AddPlayer(Player)
	RemovePlayer(client uint64)
}

// Hub is a zone's end of the links to its gateways. It makes their players clients
// of the zone's netsync.Server. Only Serve may be called from another goroutine.
type Hub interface {
	// Serve runs the link of one gateway, closes it, and returns why it ended.
	Serve(conn Conn) error
	// Receive sends on the group what the gateways have brought. Call it between ticks.
	// While the zone is itself cut off, it gives up on no gateway.
	Receive(cutOff bool)
	// Receipt returns a function that lets the gateways forget what has been received
	// so far. Call that once the tick which acted on it is durable.
	Receipt() func()
	// Dismiss has a player's gateway end its connection, for that reason.
	Dismiss(client uint64, reason error)
	// Send sends each gateway the state, and the events of the server's Updates since the last call.
	Send() error
	// Close ends the links. The players stay on their gateways.
	Close()
}

// Edge is a gateway's end of its link to one zone. It makes the group of a
// netsync.Server a replica of the zone, and passes events both ways.
type Edge interface {
	// Update passes on what has arrived from either side. It calls fillViews before it
	// sends states. After an error other than netsync.ErrEvent, only Close is left.
	Update(fillViews func()) error
	// Trouble returns nil if the replica is following the zone, and otherwise why not.
	Trouble() error
	// Players counts the server's clients.
	Players() int
	// Close closes the server, and tells the zone that its players have left.
	Close() error
}

// Router chooses where a client plays that has been authenticated under that name.
type Router func(ctx context.Context, name string) (Edge, error)

// Predictor is the part of package predict that works on a gateway, where no system runs.
type Predictor interface {
	// Heard is given each reliable event of a client.
	Heard(client uint64, event any)
	// BeforeStates is called before those clients, which are in order, are sent a state.
	BeforeStates(clients []uint64)
}
