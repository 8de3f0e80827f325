package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/cluster/internal/natsconn"
)

// deskRoom is how many requests of a kind, and how many replies, may wait.
const deskRoom = 2 * mostParcels

// desk stands between NATS and an owner's game loop, with queues both ways.
type desk struct {
	reign   *reign
	ctx     context.Context
	helpers *sync.WaitGroup

	inquiries chan request[inquiry]
	parcels   chan request[parcel]
	replies   chan *nats.Msg
	players   atomic.Int64

	deposed context.Context // ends when a later owner is heard of
	depose  context.CancelCauseFunc
}

type request[T any] struct {
	message T
	reply   string
}

func newDesk(ctx context.Context, r *reign, helpers *sync.WaitGroup) *desk {
	deposed, depose := context.WithCancelCause(context.Background())
	return &desk{
		reign: r, ctx: ctx, helpers: helpers,
		inquiries: make(chan request[inquiry], deskRoom), parcels: make(chan request[parcel], deskRoom),
		replies: make(chan *nats.Msg, deskRoom), deposed: deposed, depose: depose,
	}
}

func (d *desk) open() error {
	c, zone := d.reign.cluster, d.reign.name
	err := errors.Join(
		listen(d.ctx, c, c.subject(zone, topicLocate), func(m inquiry, reply string) { offer(d.inquiries, request[inquiry]{m, reply}) }),
		listen(d.ctx, c, c.subject(zone, topicParcel), func(m parcel, reply string) { offer(d.parcels, request[parcel]{m, reply}) }),
		listen(d.ctx, c, c.subject(zone, topicLink), d.link),
		listen(d.ctx, c, c.subject(zone, topicOwner), d.hear),
	)
	d.helpers.Go(d.publish)
	return err
}

func (d *desk) hear(other beacon, _ string) {
	if other.Term > d.reign.writer.Term() {
		d.depose(fmt.Errorf("%w: %q", ErrLost, other.Owner))
	}
}

// link answers a gateway that dials.
func (d *desk) link(gateway linkEnd, reply string) {
	r := d.reign
	if r.hub == nil || d.ctx.Err() != nil {
		return
	}
	conn, err := natsconn.New(r.cluster.conn)
	if err != nil {
		r.log.Warn("a gateway cannot be linked", "gateway", gateway.Name, "err", err)
		return
	}
	d.reply(reply, encode(linkEnd{Inbox: conn.Inbox(), Name: r.writer.Owner(), Term: r.writer.Term()}))
	conn.Connect(gateway.Inbox, gateway.Name)
	go func() { // until the hub is closed at the latest, which waits for it
		err := r.hub.Serve(conn)
		if d.ctx.Err() == nil {
			r.log.Info("a gateway's link has ended", "gateway", gateway.Name, "err", err)
		}
	}()
}

func (d *desk) reply(subject string, data []byte) {
	offer(d.replies, &nats.Msg{Subject: subject, Data: data})
}

// publish sends the replies and the beacon. What NATS does not take is asked for or sent again.
func (d *desk) publish() {
	r, conn := d.reign, d.reign.cluster.conn
	next := time.After(0)
	for {
		select {
		case <-d.ctx.Done():
			return
		case reply := <-d.replies:
			_ = conn.PublishMsg(reply)
		case <-next:
			next = time.After(beaconInterval)
			status := r.Status()
			own := beacon{Term: r.writer.Term(), Owner: r.writer.Owner(), Tick: status.Tick, Durable: status.Durable, Players: int(d.players.Load())}
			_ = conn.Publish(r.cluster.subject(r.name, topicOwner), encode(own))
		}
	}
}

// answer is the game loop's part.
func (d *desk) answer() {
	books := d.reign.books
	d.players.Store(int64(len(books.players)))
	for range len(d.inquiries) {
		asked := <-d.inquiries
		zone, arrived := books.whereIs(asked.message.Player)
		d.reply(asked.reply, encode(whereabouts{zone, arrived}))
	}
}
