//go:build !js

package cluster_test

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/netsync/quic"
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
	node, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		TLSConfig: certificate, TLSTimeout: patience.Seconds(), Username: "orrery", Password: "secret", MaxPayload: 8 << 10,
	})
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	require.True(t, node.ReadyForConnections(patience))
	_, _, err = embedded.Dial(node.ClientURL(), "", nats.Secure(trust))
	require.ErrorIs(t, err, nats.ErrAuthorization)

	s := &site{t: t, options: []nats.Option{nats.Secure(trust), nats.UserInfo("orrery", "secret")}}
	var stop func()
	s.conn, stop, err = embedded.Dial(node.ClientURL(), "", s.options...)
	require.NoError(t, err)
	t.Cleanup(stop)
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
