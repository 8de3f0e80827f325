package netsync_test

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/resources"
)

// The types of an earlier build.
type (
	oldPosition struct{ X float64 }
	oldBag      struct{ Slots []int }
	oldOrder    struct{ N int }
	oldAlert    struct{ At entity.ID }
)

var (
	oldEvents = []netsync.Event{netsync.FromClient[oldOrder]("order"), netsync.FromServer[oldAlert]("alert")}
	// The events that were added since sort before and between the others.
	newEvents = append([]netsync.Event{netsync.FromServer[Note]("added"), netsync.FromClient[Health]("later")}, declared...)
)

func groupOf(definitions ...member.Definition) *group.Group {
	g := group.New()
	g.Register(definitions...)
	return g
}

func oldGroup() *group.Group {
	return groupOf(member.Define[oldPosition]("position"), member.Define[oldBag]("bag"))
}

func TestAnOlderClientGetsWhatItKnows(t *testing.T) {
	for _, budget := range []int{0, 400} {
		run(t, badLink(1), netsync.ServerConfig{Events: newEvents, AdmitOlder: true, Budget: budget}, func(r *rig) {
			all := r.g.SpawnN(200, Position{X: 1, Y: 2}, Note{"new"}, Bag{Items: map[string]int{"a": 1}, Slots: []int{3}})
			old, current := r.add(oldGroup(), netsync.ClientConfig{Events: oldEvents}), r.joinWith(newEvents)
			alerts, e := events.NewReader[oldAlert](old.g), all[199]
			r.until(func() bool { return old.g.Len() == len(all) })
			id := old.ID()

			group.Set(r.g, e, Position{X: 5, Y: 6})
			netsync.Broadcast(r.g, Note{"unknown to it"})
			netsync.Broadcast(r.g, Alert{N: 1, At: e})
			events.Send(old.g, oldOrder{N: 7})
			r.ticks(60)
			assert.Equal(r, oldPosition{X: 5}, get[oldPosition](r, old.g, e))
			assert.Equal(r, oldBag{Slots: []int{3}}, get[oldBag](r, old.g, e))
			assert.Equal(r, []oldAlert{{At: e}}, alerts.Consume())
			assert.Equal(r, []netsync.From[Order]{{Client: id, Event: Order{N: 7}}}, r.orders)
			assert.Equal(r, []Alert{{N: 1, At: e}}, current.alerts)
			assert.Empty(r, r.left)

			r.link.Cut()
			group.Set(r.g, e, Position{X: 8})
			r.until(func() bool { at, _ := group.Get[oldPosition](old.g, e); return at.X == 8 })
		})
	}
}

func TestAnyOtherDifferenceIsStillRefusedByName(t *testing.T) {
	type (
		deepPosition struct{ X, Z float64 }
		textPosition struct{ X string }
		loudAlert    struct{ Volume int }
	)
	for named, c := range map[string]struct {
		g          *group.Group
		events     []netsync.Event
		admitOlder bool
	}{
		`"bag"`:         {oldGroup(), declared, false},
		`event "alert"`: {newGroup(), oldEvents, false},
		"field Z":       {groupOf(member.Define[deepPosition]("position")), nil, true},
		"field X":       {groupOf(member.Define[textPosition]("position")), nil, true},
		`"mana"`:        {groupOf(member.Define[Health]("mana")), nil, true},
		"field Volume":  {oldGroup(), []netsync.Event{netsync.FromServer[loudAlert]("alert")}, true},
		`event "chat"`:  {oldGroup(), []netsync.Event{netsync.FromServer[Note]("chat")}, true},
		"opposite":      {oldGroup(), []netsync.Event{netsync.FromServer[Order]("order")}, true},
	} {
		run(t, &netsync.Link{}, netsync.ServerConfig{AdmitOlder: c.admitOlder}, func(r *rig) {
			p := r.add(c.g, netsync.ClientConfig{Events: c.events})
			r.until(func() bool { return p.err != nil })
			assert.ErrorIs(r, p.err, netsync.ErrSchema)
			assert.ErrorContains(r, p.err, named)
		})
	}
}

// These are one type with a field of type int, as two machines have it.
type (
	gold32 struct{ Coins int32 }
	gold64 struct{ Coins int64 }
	gift32 gold32
	gift64 gold64
)

func TestMachinesWithIntsOfTwoWidthsPlayUntilAValueDoesNotFit(t *testing.T) {
	for _, overflow := range []func(*rig, entity.ID){
		func(r *rig, e entity.ID) { group.Set(r.g, e, gold64{math.MaxInt32 + 1}) },
		func(r *rig, _ entity.ID) { netsync.Broadcast(r.g, gift64{math.MaxInt32 + 1}) },
	} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			require.NoError(r, r.server.Close())
			r.start(groupOf(member.Define[gold64]("gold")), netsync.ServerConfig{
				Events: []netsync.Event{netsync.FromClient[gold64]("pay"), netsync.FromServer[gift64]("gift")},
			})
			p := r.add(groupOf(member.Define[gold32]("gold")), netsync.ClientConfig{
				Events: []netsync.Event{netsync.FromClient[gold32]("pay"), netsync.FromServer[gift32]("gift")},
			})
			paid, gifts := events.NewReader[netsync.From[gold64]](r.g), events.NewReader[gift32](p.g)
			e := r.g.Spawn(gold64{-5})
			r.until(func() bool { return p.ID() != 0 })
			events.Send(p.g, gold32{-6})
			netsync.Broadcast(r.g, gift64{math.MaxInt32})
			r.ticks(2)
			assert.Equal(r, gold32{-5}, get[gold32](r, p.g, e))
			assert.Equal(r, []netsync.From[gold64]{{Client: p.ID(), Event: gold64{-6}}}, paid.Consume())
			assert.Equal(r, []gift32{{math.MaxInt32}}, gifts.Consume())

			overflow(r, e)
			r.until(func() bool { return p.err != nil })
			assert.ErrorIs(r, p.err, netsync.ErrSchema)
			assert.ErrorContains(r, p.err, "Coins")
			assert.Equal(r, gold32{-5}, get[gold32](r, p.g, e))
		})
	}
}

func TestAnOlderClientsBudgetIsNotSpentOnWhatItLacks(t *testing.T) {
	type Chat struct{ Text string }
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: newEvents, AdmitOlder: true, Budget: 1200}, func(r *rig) {
		r.g.Register(member.DefineResource[Chat]("chat"))
		r.ticks(1)
		all := r.g.SpawnN(20, Position{}, Note{})
		old := r.add(oldGroup(), netsync.ClientConfig{Events: oldEvents})
		for x := range 40 {
			text := strings.Repeat(strconv.Itoa(x), 2000)
			resources.Insert(r.g, Chat{text})
			for _, e := range all {
				r.g.Insert(e, Position{X: float64(x)}, Note{text})
			}
			r.ticks(1)
		}
		for _, e := range all {
			assert.InDelta(r, 39, get[oldPosition](r, old.g, e).X, 1)
		}
	})
}

func TestAClientThatDeclaresATypeLateGetsItsValuesWhenItConnectsAgain(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{AdmitOlder: true}, func(r *rig) {
		e := r.g.Spawn(Position{X: 1}, Note{"as it always was"})
		p := r.add(groupOf(member.Define[Position]("position")), netsync.ClientConfig{})
		r.until(func() bool { return p.ID() != 0 })
		p.g.Register(member.Define[Note]("note"))
		r.link.Cut()
		r.until(func() bool { return p.Stats().Connections == 2 })
		assert.Equal(r, Note{"as it always was"}, get[Note](r, p.g, e))
	})
}
