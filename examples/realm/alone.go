//go:build !js

package main

import (
	"context"
	"errors"
	"sync"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/cluster/embedded"
	"github.com/orrery/orrery/examples/realm/game"
)

// connect reaches NATS, or starts it, and serves the probes if asked to.
func connect(o options) (c *cluster.Cluster, stop func(), err error) {
	conn, disconnect, err := embedded.Dial(o.nats, o.folder)
	if err != nil {
		return nil, nil, err
	}
	stopHTTP := func() {}
	c, err = cluster.New(conn, cluster.Config{Name: "realm"})
	if err == nil && o.http != "" {
		_, stopHTTP, err = serveHTTP(o.http, c.Handler())
	}
	if err != nil {
		disconnect()
		return nil, nil, err
	}
	return c, func() { stopHTTP(); disconnect() }, nil
}

// runAlone has both zones, two gateways and the bots in this process.
func runAlone(ctx context.Context, o options, w *watch) error {
	c, disconnect, err := connect(o)
	if err != nil {
		return err
	}
	defer disconnect()
	ctx, stop := context.WithCancelCause(ctx)
	var parts sync.WaitGroup
	failures := make([]error, 4)
	for i, zone := range []string{game.West, game.East} {
		start := func(slot int, run func(tell func(news)) error) {
			parts.Go(func() {
				failures[slot] = run(func(n news) { w.hear(slot, n) })
				stop(failures[slot])
			})
		}
		start(i, func(tell func(news)) error { return runZone(ctx, c, zone, tell) })
		start(i+2, func(tell func(news)) error { return runGateway(ctx, c, tell) })
	}
	err = playAndAudit(ctx, o, c, w, func() { sleep(ctx, o.duration) })
	stop(nil)
	parts.Wait()
	return errors.Join(err, errors.Join(failures...))
}
