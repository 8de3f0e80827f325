//go:build !js

package cluster_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/snapshot"
)

func (p *process) get(path string) (code int, body string) {
	response := httptest.NewRecorder()
	p.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response.Code, response.Body.String()
}

func (p *process) awaitPage(path string, code int, lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		await(p.t, path+" says "+line, func() bool {
			got, body := p.get(path)
			return got == code && strings.Contains(body, line)
		})
	}
}

func TestProbesAndMetricsFollowTheCluster(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.process().awaitPage("/readyz", 503, "no zone and no gateway")
	z, y, d := s.zone("z", cluster.ZoneConfig{}).settle(), s.zone(`y"`, cluster.ZoneConfig{}), s.gateway()
	standby := s.zone("z", cluster.ZoneConfig{})
	for _, p := range []*process{z.process, standby.process, d.process} {
		p.awaitPage("/readyz", 200, "ok")
	}
	d.player("ann").say(0)
	z.do(func() {
		z.spawnHero("a")
		z.spawnHero("b")
		z.move("a", `y"`, "")
		z.move("b", "z", "")
	})
	z.awaitPage("/metrics", 200,
		`orrery_zone_role{role="owner",zone="z"} 1`, `orrery_zone_clients{zone="z"} 1`, `orrery_tick_seconds_count{zone="z"}`,
		`orrery_handovers_total{outcome="departed",zone="z"} 1`, `orrery_handovers_total{outcome="returned",zone="z"} 1`, "go_goroutines")
	y.awaitPage("/metrics", 200, `orrery_handovers_total{outcome="arrived",zone="y\""} 1`)
	d.awaitPage("/metrics", 200, `orrery_gateway_clients{zone="z"} 1`)
	standby.awaitPage("/metrics", 200, `orrery_zone_role{role="standby",zone="z"} 1`)

	await(t, "the owner is heard", func() bool {
		zones, err := d.Zones(t.Context())
		require.NoError(t, err)
		require.Len(t, zones, 2)
		return zones[1].Owner != "" && zones[1].Players == 1 && zones[1].Durable > 0 && zones[1].LogBytes > 0
	})

	z.wire.cut()
	z.awaitPage("/readyz", 503, "NATS is not connected", `zone "z"`)
	await(t, "the lag shows", func() bool {
		_, body := z.get("/metrics")
		return regexp.MustCompile(`orrery_durable_lag_seconds{zone="z"} (0\.[2-9]|[1-9]\d*\.\d+\n)`).MatchString(body)
	})
	z.awaitPage("/healthz", 200, "ok")
	z.kill()
	z.awaitPage("/healthz", 503, "closed")
	z.awaitPage("/metrics", 200, `orrery_zone_role{role="owner",zone="z"} 0`, `orrery_zone_clients{zone="z"} 0`)
}

func TestAnEmbeddedServerKeepsItsFolderToItselfAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	var tick uint64
	for range 2 {
		conn, stop, err := embedded.Dial("", folder)
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(conn.ConnectedAddr(), "127.0.0.1:"))
		_, _, err = embedded.Dial("", folder)
		assert.ErrorContains(t, err, "another process")

		z := (&site{t: t, conn: conn}).zone("z", cluster.ZoneConfig{}).settle()
		assert.Equal(t, tick, <-z.first)
		require.NoError(t, z.stop())
		tick = z.g.Tick()
		stop()
	}
}

func TestAZoneRunsOnAServerWithTLSAndCredentialsAndSmallMessages(t *testing.T) {
	t.Parallel()
	certificate, trust, err := quic.SelfSigned("127.0.0.1")
	require.NoError(t, err)
	node := startServer(t, &server.Options{TLSConfig: certificate, TLSTimeout: patience.Seconds(), Username: "orrery", Password: "secret", MaxPayload: 8 << 10})
	_, _, err = embedded.Dial(node.ClientURL(), "", nats.Secure(trust))
	require.ErrorIs(t, err, nats.ErrAuthorization)

	_, _, err = embedded.Dial(node.ClientURL(), "", nats.UserInfo("orrery", "secret"))
	require.ErrorContains(t, err, "certificate")

	s := dialSite(t, node, nats.Secure(trust), nats.UserInfo("orrery", "secret"))
	text := make([]byte, 100_000)
	_, _ = rand.Read(text)
	z := s.zone("z", cluster.ZoneConfig{})
	z.do(func() { z.g.Spawn(identity.ID("scroll"), Scroll{text}) })
	require.NoError(t, z.stop())
	s.zone("z", cluster.ZoneConfig{}).settle()
	ann := s.gateway().player("ann").say(0)
	scroll, _ := group.Get[Scroll](ann.g, ann.find("scroll"))
	assert.Equal(t, text, scroll.Text)
}

// startServer runs NATS with JetStream on loopback.
func startServer(t *testing.T, options *server.Options) *server.Server {
	options.Host, options.Port, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	options.JetStream, options.StoreDir = true, t.TempDir()
	node, err := server.NewServer(options)
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	require.True(t, node.ReadyForConnections(patience))
	return node
}

func dialSite(t *testing.T, node *server.Server, options ...nats.Option) *site {
	conn, stop, err := embedded.Dial(node.ClientURL(), "", options...)
	require.NoError(t, err)
	t.Cleanup(stop)
	return &site{t: t, conn: conn, options: options}
}

func TestAGatewayWorksWithNoRightToReadPrivateData(t *testing.T) {
	t.Parallel()
	node := startServer(t, &server.Options{Users: []*server.User{
		{Username: "zone", Password: "z"},
		{Username: "gateway", Password: "g", Permissions: &server.Permissions{
			Publish:   &server.SubjectPermission{Allow: []string{"orrery.*.*.link", "orrery.*.*.locate", "_INBOX.>"}},
			Subscribe: &server.SubjectPermission{Allow: []string{"orrery.*.*.owner", "gateways.>"}},
		}},
	}})
	zones := dialSite(t, node, nats.UserInfo("zone", "z"))
	z, y := zones.zone("z", cluster.ZoneConfig{}), zones.zone("y", cluster.ZoneConfig{})
	d := dialSite(t, node, nats.UserInfo("gateway", "g"), nats.CustomInboxPrefix("gateways")).gateway()
	ann := d.player("ann").say(0)
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "ann") })
	ann.until("it has followed", func() bool { return ann.Stats().Connections == 2 }).say(1)
	y.do(func() { assert.Equal(t, []int{1}, y.diary().Said) })
	assert.NoError(t, d.conn.LastError())
}

func TestAZoneHasThreeReplicasOnAClusterThatWasAwayAtFirst(t *testing.T) {
	if strconv.IntSize == 32 {
		t.Skip("a clustered nats-server 2.15 panics on an unaligned atomic, in metaClusterSnapshotStats")
	}
	t.Parallel()
	var node *server.Server
	seed := freePort(t)
	for i := range 3 {
		options := &server.Options{
			ServerName: fmt.Sprint("node", i), Routes: server.RoutesFromStr(fmt.Sprint("nats://127.0.0.1:", seed)),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
		}
		if i == 0 {
			options.Cluster.Port = seed
		}
		node = startServer(t, options)
	}
	p := dialSite(t, node).process()
	p.wire.cut()
	await(t, "NATS is away", func() bool { return !p.conn.IsConnected() })
	var err error
	p.Cluster, err = cluster.New(p.conn, cluster.Config{})
	require.NoError(t, err)
	z := p.zone("z", newWorld(t), cluster.ZoneConfig{})
	p.wire.mend()
	zones, err := z.settle().Zones(t.Context())
	require.NoError(t, err)
	require.Len(t, zones, 1)
	assert.Equal(t, 3, zones[0].Replicas)
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().(*net.TCPAddr).Port
}

func TestAZoneMayStartBeforeItsFirstConnection(t *testing.T) {
	t.Parallel()
	s, w := newSite(t), &wire{isCut: true}
	conn, err := cluster.Dial(s.conn.ConnectedUrl(), nats.SetCustomDialer(w), nats.RetryOnFailedConnect(true))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	require.NoError(t, s.zone("z", cluster.ZoneConfig{}).settle().stop())
	p := &process{t: t, conn: conn, wire: w, log: &transcript{}}
	p.Cluster, err = cluster.New(conn, cluster.Config{})
	require.NoError(t, err)
	z := p.zone("z", newWorld(t), cluster.ZoneConfig{})
	await(t, "it has asked for its stream", func() bool { return conn.Stats().OutMsgs > 0 })
	w.mend()
	require.NoError(t, z.settle().stop())
}

func TestAGatewayIsNotReadyWhileAZoneHasAnotherSchema(t *testing.T) {
	t.Parallel()
	type Stamina struct{ Points int }
	s := newSite(t)
	newer := func(s *setup) { s.types = append(slices.Clip(s.types), member.Define[Stamina]("stamina")) }
	old := s.zone("z", cluster.ZoneConfig{}).settle()
	d := s.gateway(newer)
	client := group.New()
	client.AddWorld("game", member.NewRegistry(append(slices.Clip(types), member.Define[Stamina]("stamina"))...))
	ann := netsync.NewClient(client, new(netsync.Link).Dialer(d.Server()), netsync.ClientConfig{Events: protocol})
	await(t, "the gateway has tried the zone", func() bool {
		require.NoError(t, ann.Update())
		return strings.Contains(d.log.String(), "the replica of a zone has ended")
	})
	require.NoError(t, ann.Close())
	d.awaitPage("/readyz", 503, "stamina")

	require.NoError(t, old.stop())
	s.zone("z", cluster.ZoneConfig{}, newer)
	d.awaitPage("/readyz", 200, "ok")
	assert.Equal(t, 1, strings.Count(d.log.String(), "the replica of a zone has ended"))
}

func TestAGatewayThatIsNotReadyTriesAgainAfterNewGameHasFailed(t *testing.T) {
	t.Parallel()
	type Stamina struct{ Points int }
	s := newSite(t)
	old := s.zone("z", cluster.ZoneConfig{}, func(s *setup) { s.types = append(slices.Clip(s.types), member.Define[Stamina]("stamina")) })
	var calls atomic.Int64
	d := s.gatewayOf(func() (cluster.Game, error) {
		if calls.Add(1) == 3 { // after the gateway's own, and the zone's first
			return cluster.Game{}, errors.New("the level cannot be read")
		}
		return newWorld(t).Game, nil
	})
	ann := d.player("ann")
	ann.until("the gateway has tried the zone", func() bool { return strings.Contains(d.log.String(), "the replica of a zone has ended") })
	require.NoError(t, ann.Close())
	await(t, "NewGame has failed", func() bool { return calls.Load() >= 3 })

	require.NoError(t, old.stop())
	s.zone("z", cluster.ZoneConfig{Journal: journal.Config{Load: []snapshot.LoadOption{snapshot.DropComponents("stamina")}}})
	d.awaitPage("/readyz", 200, "ok")
}
