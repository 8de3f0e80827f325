//go:build !js

package cluster_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

const townStep = time.Second / 20

type (
	Place   struct{ X, Y float64 }
	Heading struct{ X, Y float64 }
	Hearth  struct{ Health, Level int32 }
	Steer   struct{ X, Y float32 }
)

var townEvents = []netsync.Event{netsync.FromClient[Steer]("steer").Unreliable()}

var townTypes = []member.Definition{
	member.Define[Place]("place", member.Quantize("X", -1e4, 1e4, 0.01), member.Quantize("Y", -1e4, 1e4, 0.01)),
	member.Define[Heading]("heading"), member.Define[Hearth]("hearth"),
}

// town is a game at 20 Hz in which a tenth of the entities move. Its players see only the tick.
func town(b *testing.B, entities int, ticked func(tick uint64)) *world {
	w := &world{g: group.New()}
	populate := schedule.Exclusive(func(g *group.Group, _ schedule.Time) error {
		for i := range entities {
			e := g.Spawn(Place{float64(i % 317), float64(i / 317)}, Hearth{100, int32(i % 60)})
			if i%10 == 0 {
				group.Set(g, e, Heading{0.05 * float64(1+i%7), 0.05 * float64(i%11-5)})
			}
		}
		return nil
	})
	walk := func(s *schedule.Setup) schedule.Func {
		walkers := join.New2[Place, join.Read[Heading]](s.Group)
		return func(now schedule.Time) error {
			for _, row := range walkers.All() {
				place, heading := row.Get()
				place.X += heading.Get().X
				place.Y += heading.Get().Y
			}
			ticked(now.Tick + 1)
			return nil
		}
	}
	var err error
	w.App, err = schedule.New(w.g, schedule.Config{Step: townStep}, cluster.Plugin(), schedule.Plugin{Name: "town", Types: townTypes, Systems: []schedule.System{
		schedule.Startup.System("populate", populate), schedule.Update.System("walk", walk),
		schedule.FrameEnd.System("send", schedule.Exclusive(func(*group.Group, schedule.Time) error { return w.Server.Update() })),
	}})
	require.NoError(b, err)
	w.Server = netsync.NewServer(w.g, netsync.ServerConfig{Events: townEvents, Views: true, MaxClients: 4096, Timeout: time.Hour})
	return w
}

func unheeded(uint64) {}

var defaults = cluster.ZoneConfig{Lease: 1500 * time.Millisecond, Journal: journal.Config{Interval: 50 * time.Millisecond}}

// BenchmarkTakeover times from the owner's death to the first tick of the next, and to that tick's being durable.
func BenchmarkTakeover(b *testing.B) {
	for _, entities := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(entities), func(b *testing.B) {
			s := newSite(b)
			owner := s.process().zone("z", town(b, entities, unheeded), defaults).settle()
			var playing, durable, lost []float64
			for b.Loop() {
				standby := s.process().zone("z", town(b, entities, unheeded), defaults).awaitRole(cluster.Standby)
				time.Sleep(3 * time.Second)
				owner.kill()
				died, reached := time.Now(), owner.Status().Tick
				from := <-standby.first
				await(b, "it plays", func() bool { return standby.Status().Tick > from })
				playing = append(playing, time.Since(died).Seconds())
				await(b, "it is durable", func() bool { return standby.Status().Durable > from })
				durable, lost = append(durable, time.Since(died).Seconds()), append(lost, float64(reached)-float64(from))
				owner = standby
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(slices.Max(playing), "worst-s-to-play")
			b.ReportMetric(slices.Max(durable), "worst-s-to-durable")
			b.ReportMetric(slices.Max(lost), "most-ticks-lost")
		})
	}
}

func townClient(b *testing.B, d door) (*netsync.Client, *group.Group) {
	g := group.New()
	g.AddWorld("game", member.NewRegistry(townTypes...))
	client := netsync.NewClient(g, new(netsync.Link).Dialer(d.Server()), netsync.ClientConfig{Events: townEvents, Timeout: patience})
	b.Cleanup(func() { _ = client.Close() })
	return client, g
}

func (p *process) metric(name string) float64 {
	_, body := p.get("/metrics")
	match := regexp.MustCompile(`(?m)^` + name + `{.*} (.*)$`).FindStringSubmatch(body)
	require.NotNil(p.t, match, name)
	value, err := strconv.ParseFloat(match[1], 64)
	require.NoError(p.t, err)
	return value
}

// tickTime is the zone's mean over its next 100 ticks, in milliseconds. It calls meanwhile once a tick.
func (p *process) tickTime(meanwhile func()) float64 {
	sum, count := p.metric("orrery_tick_seconds_sum"), p.metric("orrery_tick_seconds_count")
	ticker := time.NewTicker(townStep)
	defer ticker.Stop()
	for range 100 {
		meanwhile()
		<-ticker.C
	}
	return 1000 * (p.metric("orrery_tick_seconds_sum") - sum) / (p.metric("orrery_tick_seconds_count") - count)
}

func townGateways(b *testing.B, s *site, count int) (doors []door) {
	for range count {
		doors = append(doors, s.gatewayOf(func() (cluster.Game, error) { return town(b, 0, unheeded).Game, nil }))
	}
	return doors
}

// BenchmarkZoneTick compares a zone's whole tick with no players and with 2,000, on two gateways.
// All share this machine, so the clients are quiet while it measures: their states wait unacknowledged.
func BenchmarkZoneTick(b *testing.B) {
	s := newSite(b)
	z := s.process().zone("z", town(b, 100_000, unheeded), defaults).settle()
	doors := townGateways(b, s, 2)
	tickTime := func(players int) float64 {
		var clients []*netsync.Client
		for i := range players {
			client, _ := townClient(b, doors[i%2])
			require.NoError(b, client.Update())
			clients = append(clients, client)
		}
		await(b, "all have joined", func() bool { return z.metric("orrery_zone_clients") == float64(players) })
		time.Sleep(70 * townStep) // until their windows are full
		mean := z.tickTime(func() {})
		var leaving sync.WaitGroup
		for _, client := range clients {
			leaving.Go(func() { _ = client.Close() })
		}
		leaving.Wait()
		await(b, "all have left", func() bool { return z.metric("orrery_zone_clients") == 0 })
		return mean
	}
	unlinked := tickTime(0)
	var many, none, rounds float64
	for b.Loop() {
		many += tickTime(2000)
		none += tickTime(0) // a gateway follows a zone for a minute after its last player there
		rounds++
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(unlinked, "ms-no-gateway")
	b.ReportMetric(none/rounds, "ms-no-players")
	b.ReportMetric(many/rounds, "ms-2000-players")
	b.ReportMetric(many/none, "ratio")
}

// BenchmarkZoneEvents gives the time that a player's event adds to its zone's tick.
func BenchmarkZoneEvents(b *testing.B) {
	const players, eventsEach = 50, 40 // in a tick
	s := newSite(b)
	z := s.process().zone("z", town(b, 1000, unheeded), defaults).settle()
	doors := townGateways(b, s, 2)
	clients := map[*netsync.Client]*group.Group{}
	for i := range players {
		client, g := townClient(b, doors[i%2])
		clients[client] = g
	}
	play := func(each int) {
		for client, g := range clients {
			for range each {
				events.Send(g, Steer{X: 1})
			}
			require.NoError(b, client.Update())
			g.Step()
		}
	}
	z.tickTime(func() { play(0) }) // they join
	var added, rounds float64
	for b.Loop() {
		added += z.tickTime(func() { play(eventsEach) }) - z.tickTime(func() { play(0) })
		rounds++
	}
	require.InDelta(b, players, z.metric("orrery_zone_clients"), 0)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*added/rounds/(players*eventsEach), "µs/event")
}

// BenchmarkZoneBytes gives what a zone sends to NATS in a tick: its journal, and the state for each gateway.
func BenchmarkZoneBytes(b *testing.B) {
	s := newSite(b)
	z := s.process().zone("z", town(b, 100_000, unheeded), defaults).settle()
	bytesInATick := func() float64 {
		var samples []float64
		for range 7 {
			bytes, tick := z.conn.Stats().OutBytes, z.Status().Tick
			time.Sleep(20 * townStep)
			samples = append(samples, float64(z.conn.Stats().OutBytes-bytes)/float64(z.Status().Tick-tick))
		}
		slices.Sort(samples)
		return samples[len(samples)/2] // the median has no snapshot in it
	}
	stored := bytesInATick()
	client, _ := townClient(b, townGateways(b, s, 1)[0])
	require.NoError(b, client.Update())
	await(b, "it has joined", func() bool { return z.metric("orrery_zone_clients") == 1 })
	var linked float64
	for b.Loop() {
		linked = bytesInATick()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(stored/1000, "kB-journal")
	b.ReportMetric((linked-stored)/1000, "kB-a-gateway")
}

// BenchmarkGatewayDelay times from a tick's last system in the zone to its state on a client, with no network delay.
func BenchmarkGatewayDelay(b *testing.B) {
	s := newSite(b)
	var played sync.Map
	s.process().zone("z", town(b, 100_000, func(tick uint64) { played.Store(tick, time.Now()) }), defaults).settle()
	client, g := townClient(b, townGateways(b, s, 1)[0])
	nextTick := func() (delay float64) {
		for before := g.Tick(); g.Tick() == before; time.Sleep(100 * time.Microsecond) {
			require.NoError(b, client.Update())
		}
		at, _ := played.Load(g.Tick())
		return float64(time.Since(at.(time.Time))) / float64(townStep)
	}
	for range 10 {
		nextTick()
	}
	var delays []float64
	for b.Loop() {
		delays = append(delays, nextTick())
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[len(delays)/2], "median-ticks")
	b.ReportMetric(delays[len(delays)*99/100], "p99-ticks")
}
