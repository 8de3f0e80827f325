package cluster

import (
	"errors"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
)

// Game is one new copy of a game that has not run. A zone runs its App. A gateway
// does not: it makes the app's group a replica of a zone, and serves that.
type Game struct {
	// App must have the [Plugin], and no schedule.Journal.
	App *schedule.App
	// Server is the one that the app updates, on the app's group. A game without
	// players leaves it nil.
	Server *netsync.Server
	// Views, if set, fills the players' views from the state. A gateway calls it before it
	// sends states. A failover empties the views, and every entity is then new to a query.
	Views func()
}

// Plugin returns the plugin "cluster", which has no systems. It declares [Here], and the
// private components of the entities in which a zone keeps its players and hand-overs.
func Plugin() schedule.Plugin {
	return schedule.Plugin{
		Name:  "cluster",
		World: "cluster",
		Types: []member.Definition{
			member.Define[gatewayRecord]("cluster.gateway", member.Private()),
			member.Define[playerRecord]("cluster.player", member.Private()),
			member.Define[forwarding]("cluster.forwarding", member.Private()),
			member.Define[parcel]("cluster.parcel", member.Private()),
			member.Define[formerParents]("cluster.parents", member.Private()),
			member.Define[refusedMove]("cluster.refused", member.Private()),
			member.Define[receipts]("cluster.receipts", member.Private()),
			member.DefineResource[parcelCount]("cluster.parcels", member.Private()),
			member.DefineResource[Here]("cluster.here", member.Transient()),
		},
		Resources: []any{Here{}},
	}
}

func (g Game) check() error {
	if g.App == nil {
		return errors.New("the Game has no App")
	}
	if _, has := resources.Get[Here](g.App.Group()); !has {
		return errors.New("the app lacks the plugin; pass cluster.Plugin() to schedule.New")
	}
	if g.App.Journal() != nil {
		return errors.New("the app has a journal of its own; leave out schedule.Journal, as the zone keeps one")
	}
	return nil
}

// Here is the resource that tells a game where it runs. Outside a zone it is zero.
type Here struct {
	// Zone is the zone's name.
	Zone string
	// Durable is the tick that a failover would now go on from, at the least. What
	// happens in tick 41 is durable once this is 42. After a load it is zero, until that is durable.
	Durable uint64
	// Departing is set while a [Move] despawns its entities, so that a watcher can tell that from a death.
	Departing bool
}

// Move is the event with which a game hands an entity to another zone, with its descendants
// and all that relation.Cascade ties to them. They are despawned when the tick ends, and one
// of [Arrived] there and [Returned] here follows. They travel as a snapshot.Prefab does.
// A Move is ignored outside a zone, and if an earlier one of the tick has taken its entity.
type Move struct {
	Entity entity.ID
	Zone   string
	// Player, if set, is the name of the player who goes with them. Its client connects
	// again by itself, and joins the other zone after the entity has arrived.
	Player string
}

// Arrived is the event of an entity that another zone has moved here.
type Arrived struct {
	Entity entity.ID
	From   string // that zone
	Player string
}

// Returned is the event of a [Move] that has failed. The entity is here, perhaps under a new handle.
type Returned struct {
	Entity entity.ID
	Zone   string // that it was meant for
	Player string
	Err    error
}

var (
	// ErrMoved is wrapped by the error in netsync.Left of a player who has gone to another zone.
	ErrMoved = errors.New("the player is in another zone")
	// ErrRefused is wrapped by the error in [Returned] if the other zone could not take the entities.
	ErrRefused = errors.New("the zone has refused the entities")
)
