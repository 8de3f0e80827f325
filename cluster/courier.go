package cluster

// A hand-over is safe because each of its steps is part of a zone's own state:
//
//  1. The sender despawns the entities and files them as a parcel, in one tick.
//  2. Once that is durable it sends the parcel, until it gets a verdict.
//  3. The receiver imports or refuses it, and files the verdict, in one tick (arrival.go).
//  4. Once that is durable it answers, also each time that the parcel comes again.
//  5. The sender drops the parcel or imports it itself, in one tick.
//
// Whoever takes over either zone goes on from the last step that was durable.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

const (
	// mostParcels is how many may be on their way from one zone.
	mostParcels = 4096
	// resendPause is the wait before a request that failed at once is sent again.
	resendPause = 100 * time.Millisecond
)

// parcel is entities on their way, both in the sender's books and as a message.
type parcel struct {
	From   string `cbor:"from"`
	To     string `cbor:"to"`
	Number uint64 `cbor:"number"` // rises within From
	// Floor is the lowest Number that From may still send to this zone.
	Floor  uint64 `cbor:"floor"`
	Player string `cbor:"player"`
	Prefab []byte `cbor:"prefab"`
	Root   int    `cbor:"root"` // the place of the entity that was moved, among the prefab's in handle order
}

// parcelCount is the last Number.
type parcelCount struct{ Last uint64 }

// courier makes a zone's hand-overs, in both directions.
type courier struct {
	*reign
	ctx     context.Context
	helpers *sync.WaitGroup

	moves      *events.Reader[Move]
	refused    *join.Query1[join.Read[refusedMove]]
	receipts   *group.Index[receipts, string]
	askers     map[parcelID]string // the latest reply subject of each parcel whose verdict is not yet durable
	last       uint64
	room       int // for a parcel's message
	deliveries map[uint64]*delivery
	outcomes   chan outcome
}

// delivery is a parcel in the books.
type delivery struct {
	filed[parcel]
	cancel context.CancelFunc
}

// outcome is the end of a delivery. With an error, the other zone will never have the entities.
type outcome struct {
	delivery *delivery
	err      error
}

func newCourier(ctx context.Context, r *reign, helpers *sync.WaitGroup) *courier {
	c := &courier{
		reign: r, ctx: ctx, helpers: helpers, moves: events.NewReader[Move](r.group),
		refused:  join.New1[join.Read[refusedMove]](r.group, join.IncludeDisabled()),
		receipts: group.NewIndex(r.group, func(r receipts) string { return r.From }),
		room:     int(r.cluster.conn.MaxPayload()), deliveries: map[uint64]*delivery{}, outcomes: make(chan outcome, mostParcels),
	}
	// The clock keeps the numbers rising also where the zone was salvaged, or made anew.
	count, _ := resources.Get[parcelCount](r.group)
	c.last = max(count.Last, uint64(time.Now().UnixMicro()))
	c.review()
	for _, p := range r.books.Players() {
		c.dismissIfGone(p.Name)
	}
	return c
}

func (c *courier) close() { c.moves.Close() }

func (c *courier) pending() int { return len(c.deliveries) }

// review has a delivery for each parcel in the books, and no other. One that it finds
// there may have been sent before, so it has no time limit.
func (c *courier) review() {
	before := c.deliveries
	c.deliveries, c.askers = map[uint64]*delivery{}, map[parcelID]string{}
	for _, found := range allFiled[parcel](c.group) {
		d := before[found.record.Number]
		if d == nil || d.cancel == nil {
			d = &delivery{filed: found}
			c.onceDurable(func() { c.start(d, false) })
		}
		d.entity, c.deliveries[found.record.Number] = found.entity, d
	}
	for number, d := range before {
		if d.cancel != nil && c.deliveries[number] != d {
			d.cancel()
		}
	}
}

// dispatch takes the game's moves.
func (c *courier) dispatch() {
	taken, floors := map[entity.ID]bool{}, map[string]uint64{}
	for _, move := range c.moves.Consume() {
		if taken[move.Entity] {
			continue
		}
		going := partyOf(c.group, move.Entity)
		p, err := c.pack(move, going, floors)
		if err != nil {
			c.refuse(move, err)
			continue
		}
		for _, e := range going.all {
			taken[e] = true
		}
		c.sendOff(going, p)
	}
}

// sendOff replaces entities by their parcel.
func (c *courier) sendOff(going party, p parcel) {
	if witness := store.Open(c.group).Witness; witness != nil { // or the inspector would show a death with no author
		witness.Enter(store.Actor{System: "cluster/hand-over"})
		defer witness.Leave()
	}
	parents := going.parentsLeftBehind(c.group)
	resources.Insert(c.group, Here{Zone: c.name, Durable: c.durable, Departing: true})
	c.group.DespawnAll(going.all)
	resources.Insert(c.group, Here{Zone: c.name, Durable: c.durable})
	if p.Player != "" {
		c.group.Spawn(forwarding{p.Player, p.To})
	}
	resources.Insert(c.group, parcelCount{p.Number})
	d := &delivery{filed: filed[parcel]{c.group.Spawn(p, parents), p}}
	c.deliveries[p.Number] = d
	c.onceDurable(func() { c.start(d, true) })
}

// pack makes the parcel of a move, and changes nothing in the group.
func (c *courier) pack(move Move, going party, floors map[string]uint64) (parcel, error) {
	if err := checkName("zone", move.Zone, longestZoneName); err != nil {
		return parcel{}, err
	}
	switch elsewhere, _ := c.books.whereIs(move.Player); {
	case move.Zone == c.name:
		return parcel{}, errors.New("the entity is in that zone already")
	case elsewhere != "":
		return parcel{}, fmt.Errorf("%w: %q has left for %q", ErrMoved, move.Player, elsewhere)
	case len(c.deliveries) >= mostParcels:
		return parcel{}, fmt.Errorf("%w: %d hand-overs are on their way already", snapshot.ErrLimit, mostParcels)
	}
	prefab, err := snapshot.NewForestPrefab(c.group, going.shared...)
	if err != nil {
		return parcel{}, err
	}
	var saved bytes.Buffer
	if err := prefab.Save(&saved, c.config.Journal.Limits); err != nil {
		return parcel{}, err
	}
	c.last++
	if floors[move.Zone] == 0 {
		floors[move.Zone] = min(c.lowestNumber(move.Zone), c.last)
	}
	p := parcel{From: c.name, To: move.Zone, Number: c.last, Floor: floors[move.Zone], Player: move.Player, Prefab: saved.Bytes()}
	p.Root, _ = going.place(move.Entity)
	if size := len(encode(p)); size > c.room {
		return parcel{}, fmt.Errorf("%w: the entities take %d bytes, and a message of NATS holds %d", snapshot.ErrLimit, size, c.room)
	}
	return p, nil
}

func (c *courier) lowestNumber(zone string) uint64 {
	lowest := uint64(math.MaxUint64)
	for number, d := range c.deliveries {
		if d.record.To == zone {
			lowest = min(lowest, number)
		}
	}
	return lowest
}

func (c *courier) start(d *delivery, unsent bool) {
	ctx, cancel := context.WithCancel(c.ctx)
	d.cancel = cancel
	p := d.record
	c.helpers.Go(func() {
		defer cancel()
		err := c.deliver(ctx, p, unsent)
		if ctx.Err() == nil {
			select {
			case c.outcomes <- outcome{d, err}:
			case <-ctx.Done():
			}
		}
	})
}

// deliver may give up only on a parcel that has never been sent. So it first makes sure
// that the other zone is there, and from then on waits for as long as it takes.
func (c *courier) deliver(ctx context.Context, p parcel, unsent bool) error {
	conn := c.cluster.conn
	for deadline := time.Now().Add(c.config.Patience); unsent; {
		_, err := ask[whereabouts](ctx, conn, c.cluster.subject(p.To, topicLocate), inquiry{})
		if err == nil {
			break
		}
		if time.Now().After(deadline) || !pause(ctx, resendPause) {
			return fmt.Errorf("%w: %q has not answered for %v: %w", ErrNoZone, p.To, c.config.Patience, err)
		}
	}
	for {
		answer, err := ask[verdict](ctx, conn, c.cluster.subject(p.To, topicParcel), p)
		switch {
		case err == nil && answer.Refusal == "":
			return nil
		case err == nil:
			return fmt.Errorf("%w: %s", ErrRefused, answer.Refusal)
		case !pause(ctx, resendPause):
			return ctx.Err()
		}
	}
}

// receive takes in the outcomes of this zone's parcels, and the parcels of others.
func (c *courier) receive() {
	c.returnRefused()
	for range len(c.outcomes) {
		if o := <-c.outcomes; c.deliveries[o.delivery.record.Number] == o.delivery {
			c.settle(o.delivery, o.err)
		}
	}
	for range len(c.desk.parcels) {
		c.judge(<-c.desk.parcels)
	}
}

func (c *courier) settle(d *delivery, failure error) {
	p := d.record
	if failure != nil {
		// Another entity may have taken one of their ids meanwhile, which must not strand them.
		// The handles of those that stayed still hold.
		stayed := func(original entity.ID, _ identity.ID) entity.ID { return original }
		returned, err := c.unpack(p, snapshot.ImportOptions{FreshID: identity.New, Resolve: stayed})
		if err != nil {
			c.log.Error("entities cannot come back, and stay in the books for the next owner", "to", p.To, "err", errors.Join(failure, err))
			return
		}
		parents, _ := group.Get[formerParents](c.group, d.entity)
		parents.adopt(c.group, returned)
		c.books.forgetForwarding(p.Player)
		c.giveBack(Returned{returned[p.Root], p.To, p.Player, failure})
	}
	c.group.Despawn(d.entity)
	delete(c.deliveries, p.Number)
	if failure == nil {
		c.meters.departed.Inc()
		c.dismissIfGone(p.Player)
	}
}

func (c *courier) giveBack(returned Returned) {
	returned.Err = public(returned.Err)
	c.log.Warn("a hand-over has failed", "to", returned.Zone, "player", returned.Player, "err", returned.Err)
	c.meters.returned.Inc()
	c.books.news = true
	announce(c.group, returned)
}

func (c *courier) dismissIfGone(player string) {
	if zone, arrived := c.books.whereIs(player); arrived {
		c.dismiss(player, zone)
	}
}

// dismiss ends the connections of a player who has reached another zone.
func (c *courier) dismiss(player, zone string) {
	if c.hub == nil {
		return
	}
	for _, client := range c.books.clientsOf(player) {
		c.hub.Dismiss(client, errMovedTo(zone))
	}
}
