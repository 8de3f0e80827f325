// Package netseam holds what packages delta and netsync lend to those above them, and do
// not export. store.Open leads from a client, a server, a view or a budget to its record here.
package netseam

import (
	"context"

	"github.com/orrery/orrery/entity"
)

// Client is the record of a netsync.Client.
type Client struct {
	// BeforeStates, if set, is called in each Update that is about to apply states.
	// A client that writes ahead of the server puts the confirmed values back in it.
	BeforeStates func()
	// Voided, if set, is called after a state which says that the server has rewound.
	// A handle that it voids, in what was made before that state, may come to name a stranger.
	Voided func(voids func(entity.ID) bool)
}

// Server is the record of a netsync.Server.
type Server struct {
	// Joined and Left, if set, are called as those events are delivered. A reader of the
	// events would count as the game having acted on them, so a restore could lose them.
	Joined func(client uint64, name string)
	Left   func(client uint64)
	// Require is [Budget.Require] for a client's budget, if it has one.
	Require func(client uint64, e entity.ID)
	// Serves reports whether a client's view and budget are this server's, and not a gateway's.
	Serves func(client uint64) bool
	// Sight is View.Sight for a client's view. It returns nil if the server holds none for it.
	Sight func(client uint64, earlier *Sight) *Sight

	// NewHub makes the server a zone's, and NewEdge a gateway's.
	NewHub  func(Roster) Hub
	NewEdge func(dial func(context.Context) (Conn, error)) Edge
	// Router, if set, has the server only shake hands, and pass each client on to an edge.
	Router Router
	// Predictor is set by package predict.
	Predictor Predictor
}

// View is the record of a delta.View.
type View struct {
	// Sight returns what the view held in its last delta, or nil before the first.
	// It returns earlier, which may be nil, if that says the same.
	Sight func(earlier *Sight) *Sight
	// Enter is View.Show for an area of interest. Leave is its View.Hide, which does nothing
	// if the game has itself shown the entity since the last delta.
	Enter, Leave func(entity.ID)
	// ShowTrees is View.ShowTrees for an area of interest.
	ShowTrees func(*Roots)
	// Forget does what a rewind that voids e would. It spares what a watcher of
	// a delta has asked for at a later Group.Version than since.
	Forget func(e entity.ID, since uint64)
}

// Roots are the entities that an area of interest shows, and that a shown parent therefore
// does not take along. An owned one does.
type Roots struct {
	Has     func(entity.ID) bool // only reads
	Changes uint64               // grows when Has may have changed other than by a new parent
}

// Budget is the record of a delta.Budget. C is delta.Cursor.
type Budget[C any] struct {
	// CompleteFor is Budget.Complete for one entity. One that is unchanged, dead or
	// hidden, and that the client knows to be so, is complete at once.
	CompleteFor func(entity.ID) C
	// Delivered returns the latest capture as of which the client has acknowledged the
	// entity. Unlike CompleteFor, it holds whichever deltas are lost.
	Delivered func(entity.ID) C
	// Require is Budget.Urge for an entity that cannot wait, such as one that the client
	// predicts. Its changes, its death too, are in every delta even if they exceed the size.
	// One more entity then goes as well, so that none starves.
	Require func(entity.ID)
}
