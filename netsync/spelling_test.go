package netsync_test

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/hex"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
)

func TestAClientCanAskForTheSchemaAndSpellItsEventsAnyWay(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		e := r.g.Spawn(Health{})
		near, far := r.link.Pipe()
		defer near.Close()
		r.serve(far)
		require.NoError(r, near.Send(items(r, 0, 2, map[string]int{"from a later release": 1})))
		welcome, err := near.Receive(1 << 20)
		require.NoError(r, err)
		var described struct{ Schema, Events []byte }
		require.NoError(r, cbor.Unmarshal(bytes.TrimPrefix(welcome, items(r, 2, 1, 64<<10)), &described))
		assert.Equal(r, delta.Schema(r.g), described.Schema)
		assert.Contains(r, string(described.Events), "order")

		spellings := map[string]string{
			"shortest":             "05 00 01 a3 614e 07 624174 1b0000000100000000 6454657874 626869",
			"wide numbers":         "1805 190000 1a00000001 b803 78014e 1b0000000000000007 624174 1b0000000100000000 6454657874 7802 6869",
			"floats":               "05 f90000 f93c00 a3 614e f94700 624174 fb41f0000000000000 6454657874 626869",
			"open lengths":         "05 00 01 bf 6454657874 7f 6168 6169 ff 614e 07 624174 1b0000000100000000 ff",
			"compact":              "05 00 01 83 07 626869 1b0000000100000000",
			"compact, open, bytes": "05 00 01 9f 07 426869 63307631 ff",
		}
		for name, spelling := range spellings {
			msg, err := hex.DecodeString(string(bytes.ReplaceAll([]byte(spelling), []byte(" "), nil)))
			require.NoError(r, err)
			require.NoError(r, near.Send(msg))
			r.orders = nil
			pass(tick)
			r.serverTick()
			require.Equal(r, []netsync.From[Order]{{Client: 1, Event: Order{N: 7, Text: "hi", At: e}}}, r.orders, "%s: %v", name, r.left)
		}
	})
}

// Parcel has a struct in every place that can hold one.
type Parcel struct {
	Inner   *Parcel
	Twice   **Position
	Stops   []Position
	Corners [2]Position
	Owners  map[Position]*[]Note
	Sealed  Careless
	Sent    time.Time
	Nothing struct{}
}

func TestAnEventOfAnyShapeSurvivesTheCompactSpelling(t *testing.T) {
	at := &Position{X: 1}
	inner := Parcel{Sealed: Careless{[]byte{1}}, Sent: time.Unix(5, 6).UTC()}
	parcel := inner
	parcel.Inner, parcel.Twice, parcel.Stops, parcel.Corners[1] = &inner, &at, []Position{{Y: 2}, {X: 3}}, *at
	parcel.Owners = map[Position]*[]Note{{X: 4}: {{"a"}}, {X: 5}: nil, {X: 6}: new([]Note)}
	protocol := []netsync.Event{netsync.FromClient[Parcel]("up"), netsync.FromServer[[]Parcel]("down")}
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: protocol}, func(r *rig) {
		p := r.joinWith(protocol)
		up, down := events.NewReader[netsync.From[Parcel]](r.g), events.NewReader[[]Parcel](p.g)
		events.Send(p.g, parcel)
		netsync.Broadcast(r.g, []Parcel{parcel})
		r.ticks(2)
		assert.Equal(r, []netsync.From[Parcel]{{Client: p.ID(), Event: parcel}}, up.Consume())
		assert.Equal(r, [][]Parcel{{parcel}}, down.Consume())
		assert.NotContains(r, p.received(), "Corners")
	})
}

func TestACompressedStateCannotOutgrowItsClaimOrTheLimit(t *testing.T) {
	var packed bytes.Buffer
	w, err := flate.NewWriter(&packed, flate.BestSpeed)
	require.NoError(t, err)
	_, err = w.Write(make([]byte, 1<<20))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	for claim, want := range map[int]error{100: netsync.ErrProtocol, 1 << 20: netsync.ErrLimit} {
		synctest.Test(t, func(t *testing.T) {
			near, far := new(netsync.Link).Pipe()
			client := netsync.NewClient(newGroup(), func(context.Context) (netsync.Conn, error) { return near, nil }, netsync.ClientConfig{MaxMessage: 10_000})
			defer client.Close()
			require.NoError(t, client.Update())
			require.NoError(t, far.Send(append(items(t, 6, 1, 0, 0, false, 0, []int{}, claim), packed.Bytes()...)))
			synctest.Wait()
			require.NoError(t, client.Update())
			assert.ErrorIs(t, client.Err(), want)
		})
	}
}
