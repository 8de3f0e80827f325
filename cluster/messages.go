package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/nats-io/nats.go"
)

// These are the messages between processes, besides parcel. Each is a CBOR map, whose
// unknown keys are ignored. docs/cluster.cddl lists them.
type (
	// beacon is what an owner publishes to say that it is one. A later owner has a higher Term.
	beacon struct {
		Term    uint64 `cbor:"term"`
		Owner   string `cbor:"owner"`
		Tick    uint64 `cbor:"tick"`
		Durable uint64 `cbor:"durable"`
		Players int    `cbor:"players"`
	}
	// linkEnd is a gateway's request for a link, and the owner's answer.
	linkEnd struct {
		Inbox string `cbor:"inbox"`
		Name  string `cbor:"name"`
		Term  uint64 `cbor:"term,omitempty"`
	}
	// inquiry asks a zone for a player.
	inquiry struct {
		Player string `cbor:"player"`
	}
	// whereabouts answers that. With no Zone, the player is here.
	whereabouts struct {
		Zone    string `cbor:"zone,omitempty"`
		Arrived bool   `cbor:"arrived,omitempty"`
	}
	// verdict answers a parcel. With no Refusal, its entities are durably there.
	verdict struct {
		Refusal string `cbor:"refusal,omitempty"`
	}
)

const (
	beaconInterval = 250 * time.Millisecond
	requestTimeout = time.Second
)

// A player's name is whatever bytes Authenticate returned.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

func encode[T any](message T) []byte {
	data, err := cbor.Marshal(message)
	if err != nil {
		panic("cluster: " + err.Error()) // these types have no value that can fail
	}
	return data
}

// ask sends a request once.
func ask[Answer, Request any](ctx context.Context, conn *nats.Conn, subject string, request Request) (answer Answer, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, subject, encode(request))
	if err != nil {
		return answer, err
	}
	return answer, decoding.Unmarshal(reply.Data, &answer)
}

// listen calls handle for each message of a subject, one at a time, until ctx ends.
func listen[T any](ctx context.Context, c *Cluster, subject string, handle func(message T, reply string)) error {
	subscription, err := c.conn.Subscribe(subject, func(m *nats.Msg) {
		var message T
		if err := decoding.Unmarshal(m.Data, &message); err != nil {
			c.config.Log.Warn("a foreign message is ignored", "subject", m.Subject, "err", err)
			return
		}
		handle(message, m.Reply)
	})
	if err != nil {
		return fmt.Errorf("subscribing to %s: %w", subject, err)
	}
	context.AfterFunc(ctx, func() { _ = subscription.Unsubscribe() }) // it fails only if the connection is closed
	return nil
}

// offer sends unless the channel is full. Whoever waits for an answer asks again.
func offer[T any](queue chan<- T, item T) {
	select {
	case queue <- item:
	default:
	}
}
