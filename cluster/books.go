package cluster

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/netseam"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
)

// A zone keeps its books in its own group, as entities with one private component. So
// they are durable in the same tick as what they speak of, and cost what changes in them.
type (
	gatewayRecord netseam.Gateway
	playerRecord  netseam.Player
	// forwarding says where a player has gone. Each leads to a zone that the player was
	// in later, so following them from its home ends where it is.
	forwarding struct{ Player, Zone string }
)

// books is a netseam.Roster.
type books struct {
	group    *group.Group
	gateways map[uint64]filed[gatewayRecord]
	players  map[uint64]filed[playerRecord]
	named    *group.Index[playerRecord, string]
	forwards *group.Index[forwarding, string]
	// travelling finds the parcels that a player goes with.
	travelling *group.Index[parcel, string]
	news       bool // the game has been sent something since takeNews
}

// filed is a record with its entity. The network is outside time, so the copy here is the true one.
type filed[T any] struct {
	entity entity.ID
	record T
}

func openBooks(g *group.Group) *books {
	b := &books{
		group: g, gateways: map[uint64]filed[gatewayRecord]{}, players: map[uint64]filed[playerRecord]{},
		named:      group.NewIndex(g, func(p playerRecord) string { return p.Name }),
		forwards:   group.NewIndex(g, func(f forwarding) string { return f.Player }),
		travelling: group.NewIndex(g, func(p parcel) string { return p.Player }),
	}
	for _, f := range allFiled[gatewayRecord](g) {
		b.gateways[f.record.ID] = f
	}
	for _, f := range allFiled[playerRecord](g) {
		b.players[f.record.Client] = f
	}
	return b
}

func allFiled[T any](g *group.Group) (all []filed[T]) {
	for e, row := range join.New1[join.Read[T]](g, join.IncludeDisabled()).All() {
		all = append(all, filed[T]{e, row.Get().Get()})
	}
	return all
}

// rewrite puts the gateways and the players back as they are, after the group has jumped.
func (b *books) rewrite() {
	refile(b.group, b.gateways, func(g gatewayRecord) uint64 { return g.ID })
	refile(b.group, b.players, func(p playerRecord) uint64 { return p.Client })
}

func refile[T comparable](g *group.Group, records map[uint64]filed[T], key func(T) uint64) {
	right := map[uint64]bool{}
	for _, found := range allFiled[T](g) {
		if k := key(found.record); records[k] == found {
			right[k] = true
		} else {
			g.Despawn(found.entity)
		}
	}
	for _, k := range slices.Sorted(maps.Keys(records)) {
		if record := records[k].record; !right[k] {
			records[k] = filed[T]{g.Spawn(record), record}
		}
	}
}

// file adds or changes a record, also if the game has despawned its entity.
func file[T any](g *group.Group, records map[uint64]filed[T], key uint64, record T) {
	e := records[key].entity
	if !group.Set(g, e, record) {
		e = g.Spawn(record)
	}
	records[key] = filed[T]{e, record}
}

func (b *books) takeNews() (news bool) {
	news, b.news = b.news, false
	return news
}

func (b *books) Gateways() (all []netseam.Gateway) {
	for _, f := range b.gateways {
		all = append(all, netseam.Gateway(f.record))
	}
	return all
}

func (b *books) SetGateway(g netseam.Gateway) {
	b.news = true
	file(b.group, b.gateways, g.ID, gatewayRecord(g))
}

func (b *books) RemoveGateway(id uint64) {
	b.news = true
	b.group.Despawn(b.gateways[id].entity)
	delete(b.gateways, id)
}

func (b *books) Players() (all []netseam.Player) {
	for _, f := range b.players {
		all = append(all, netseam.Player(f.record))
	}
	return all
}

// Refusal is for a player who has left this zone, for whom the game would make a second character.
func (b *books) Refusal(name string) error {
	if zone, _ := b.whereIs(name); zone != "" {
		return errMovedTo(zone)
	}
	return nil
}

func (b *books) AddPlayer(p netseam.Player) { file(b.group, b.players, p.Client, playerRecord(p)) }

func (b *books) RemovePlayer(client uint64) {
	b.group.Despawn(b.players[client].entity)
	delete(b.players, client)
}

// errMovedTo is a reason after which a client connects again.
func errMovedTo(zone string) error {
	return fmt.Errorf("%w: %w: %q", netsync.ErrClosed, ErrMoved, zone)
}

// whereIs returns the zone that a player has left for, or "" if it has not left.
func (b *books) whereIs(player string) (zone string, arrived bool) {
	e, left := b.forwards.First(player)
	if !left {
		return "", false
	}
	forward, _ := group.Get[forwarding](b.group, e)
	_, travelling := b.travelling.First(player)
	return forward.Zone, !travelling
}

func (b *books) forgetForwarding(player string) { b.group.DespawnAll(b.forwards.Find(player)) }

func (b *books) clientsOf(player string) (clients []uint64) {
	for _, e := range b.named.Find(player) {
		record, _ := group.Get[playerRecord](b.group, e)
		clients = append(clients, record.Client)
	}
	return clients
}
