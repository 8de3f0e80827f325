//go:build !js

package cluster_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
)

// patience is how long a test waits for what must happen, on a machine that may be very busy.
const patience = time.Minute

// short is a lease for the tests that wait for one to run out. The others have one that never does.
const short = 300 * time.Millisecond

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	slog.SetDefault(slog.New(slog.DiscardHandler))
	m.Run()
}

func await(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(2 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waiting until %s", what)
	}
}

// site is a NATS server.
type site struct {
	t       testing.TB
	conn    *nats.Conn
	js      jetstream.JetStream
	options []nats.Option
}

func newSite(t testing.TB) *site {
	conn, stop, err := embedded.Dial("", t.TempDir())
	require.NoError(t, err)
	t.Cleanup(stop)
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	return &site{t: t, conn: conn, js: js}
}

// process has a connection of its own, which a test can cut off or close.
type process struct {
	*cluster.Cluster
	t    testing.TB
	conn *nats.Conn
	wire *wire
	log  *transcript
}

func (s *site) process() *process {
	p := &process{t: s.t, wire: &wire{}, log: &transcript{}}
	var err error
	options := []nats.Option{nats.SetCustomDialer(p.wire), nats.ReconnectWait(10 * time.Millisecond), nats.ReconnectJitter(0, 0), nats.Timeout(patience)}
	p.conn, err = cluster.Dial(s.conn.ConnectedUrl(), append(options, s.options...)...)
	require.NoError(s.t, err)
	s.t.Cleanup(p.conn.Close)
	p.Cluster, err = cluster.New(p.conn, cluster.Config{Log: slog.New(slog.NewTextHandler(p.log, nil))})
	require.NoError(s.t, err)
	return p
}

// kill is a death as the others see it.
func (p *process) kill() {
	p.wire.cut()
	p.conn.Close()
}

// wire is a dialer whose connections can be cut, with what was on its way.
type wire struct {
	mu    sync.Mutex
	isCut bool
	conns []net.Conn
}

func (w *wire) Dial(network, address string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.isCut {
		return nil, errors.New("the wire is cut")
	}
	conn, err := net.Dial(network, address)
	if err == nil {
		w.conns = append(w.conns, conn)
	}
	return conn, err
}

func (w *wire) cut() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		_ = conn.Close()
	}
	w.isCut, w.conns = true, nil
}

func (w *wire) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.isCut = false
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// turn is a running zone.
type turn struct {
	*cluster.Zone
	*process
	*world
	cancel context.CancelFunc
	ended  chan struct{}
	err    error
	first  chan uint64 // gets the tick at which it became the owner
}

// zone runs a new copy of the game in a new process.
func (s *site) zone(name string, config cluster.ZoneConfig, options ...option) *turn {
	return s.process().zone(name, newWorld(s.t, options...), config)
}

func (p *process) zone(name string, w *world, config cluster.ZoneConfig) *turn {
	z := &turn{process: p, world: w, ended: make(chan struct{}), first: make(chan uint64, 1)}
	config.Lease = cmp.Or(config.Lease, 2*patience)
	config.Journal.Interval = cmp.Or(config.Journal.Interval, 2*step)
	owned := sync.Once{}
	config.OnRole = func(s cluster.Status) {
		if s.Role == cluster.Owner {
			owned.Do(func() { z.first <- s.Tick })
		}
	}
	var err error
	z.Zone, err = p.NewZone(name, w.Game, config)
	require.NoError(p.t, err)
	var ctx context.Context
	ctx, z.cancel = context.WithCancel(context.Background())
	go func() {
		defer close(z.ended)
		z.err = z.Run(ctx)
	}()
	p.t.Cleanup(func() {
		p.wire.mend()
		_ = z.stop()
	})
	return z
}

func (z *turn) stop() error {
	z.cancel()
	return z.wait()
}

func (z *turn) wait() error {
	z.t.Helper()
	select {
	case <-z.ended:
	case <-time.After(patience):
		require.FailNow(z.t, "the zone has not ended", z.log.String())
	}
	return z.err
}

func (z *turn) awaitRole(role cluster.Role) *turn {
	z.t.Helper()
	await(z.t, "the zone is "+string(role), func() bool {
		s := z.Status()
		require.NotEqual(z.t, cluster.Stopped, s.Role, "%v", s.Err)
		return s.Role == role
	})
	return z
}

// settle waits until the present tick, and some after it, are durable.
func (z *turn) settle() *turn {
	z.t.Helper()
	tick := z.awaitRole(cluster.Owner).Status().Tick + 3
	await(z.t, "the tick is durable", func() bool { return z.Status().Durable >= tick })
	return z
}

// do calls a function in the zone's next tick.
func (z *turn) do(call func()) {
	z.t.Helper()
	done := make(chan struct{})
	select {
	case z.calls <- func() { defer close(done); call() }:
		<-done
	case <-z.ended:
		require.FailNow(z.t, "the zone has ended", "%v", z.err)
	case <-time.After(patience):
		require.FailNow(z.t, "the zone plays no tick", z.log.String())
	}
}

func (z *turn) until(what string, happened func() bool) {
	z.t.Helper()
	await(z.t, what, func() (yes bool) {
		z.do(func() { yes = happened() })
		return yes
	})
}

// between calls a function at the end of the zone's next frame, also in a pause.
func (z *turn) between(call func()) {
	done := make(chan struct{})
	z.betweenTicks <- func() { defer close(done); call() }
	<-done
}

// betweenUntil is until for a zone that may be paused.
func (z *turn) betweenUntil(what string, happened func() bool) {
	z.t.Helper()
	await(z.t, what, func() (yes bool) {
		z.between(func() { yes = happened() })
		return yes
	})
}
