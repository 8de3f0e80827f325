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
)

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
	w.Server = netsync.NewServer(w.g, netsync.ServerConfig{Views: true, MaxClients: 4096})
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
	client := netsync.NewClient(g, new(netsync.Link).Dialer(d.Server()), netsync.ClientConfig{Timeout: patience})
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

// BenchmarkZoneTick compares a zone's whole tick with 2 and with 2,000 players on two gateways.
// All share this machine, so the clients are quiet while it measures: their states wait unacknowledged.
func BenchmarkZoneTick(b *testing.B) {
	s := newSite(b)
	newGame := func() (cluster.Game, error) {
		w := town(b, 0, unheeded)
		require.NoError(b, w.Server.Close())
		w.Server = netsync.NewServer(w.g, netsync.ServerConfig{Views: true, MaxClients: 4096, Timeout: time.Hour})
		return w.Game, nil
	}
	z := s.process().zone("z", town(b, 100_000, unheeded), defaults).settle()
	doors := []door{s.gatewayOf(newGame), s.gatewayOf(newGame)}
	tickTime := func(players int) float64 {
		var clients []*netsync.Client
		for i := range players {
			client, _ := townClient(b, doors[i%2])
			require.NoError(b, client.Update())
			clients = append(clients, client)
		}
		await(b, "all have joined", func() bool { return z.metric("orrery_zone_clients") == float64(players) })
		time.Sleep(70 * townStep) // until their windows are full
		sum, count := z.metric("orrery_tick_seconds_sum"), z.metric("orrery_tick_seconds_count")
		time.Sleep(100 * townStep)
		mean := (z.metric("orrery_tick_seconds_sum") - sum) / (z.metric("orrery_tick_seconds_count") - count)
		var leaving sync.WaitGroup
		for _, client := range clients {
			leaving.Go(func() { _ = client.Close() })
		}
		leaving.Wait()
		await(b, "all have left", func() bool { return z.metric("orrery_zone_clients") == 0 })
		return mean
	}
	unlinked := tickTime(0)
	var few, many, rounds float64
	for b.Loop() {
		few, many, rounds = few+tickTime(2), many+tickTime(2000), rounds+1
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*unlinked, "ms-no-gateway")
	b.ReportMetric(1000*few/rounds, "ms-2-players")
	b.ReportMetric(1000*many/rounds, "ms-2000-players")
	b.ReportMetric(many/few, "ratio")
}

// BenchmarkGatewayDelay times from a tick's last system in the zone to its state on a client, with no network delay.
func BenchmarkGatewayDelay(b *testing.B) {
	s := newSite(b)
	var played sync.Map
	s.process().zone("z", town(b, 100_000, func(tick uint64) { played.Store(tick, time.Now()) }), defaults).settle()
	client, g := townClient(b, s.gatewayOf(func() (cluster.Game, error) { return town(b, 0, unheeded).Game, nil }))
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
