//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/examples/realm/game"
)

const (
	// startTime is how long the realm may take to let every bot in.
	startTime = time.Minute
	// settleTime is how long it may take to come to rest after the last fault.
	settleTime = 45 * time.Second
)

// crowd is the bots.
type crowd struct {
	mu      sync.Mutex // held for a frame
	bots    []*game.Bot
	resting bool
}

// playAndAudit lets the bots play for as long as meanwhile runs, and then checks the realm.
func playAndAudit(ctx context.Context, o options, c *cluster.Cluster, w *watch, meanwhile func()) (err error) {
	players := &crowd{}
	for i := range o.bots {
		random := rand.New(rand.NewPCG(o.seed, uint64(i)))
		players.bots = append(players.bots, game.NewBot(fmt.Sprint("bot", i), w.dialer(i%4 >= 2), random))
	}
	ctx, stop := context.WithCancelCause(ctx)
	var playing sync.WaitGroup
	playing.Go(func() { stop(players.play(ctx)) })
	defer playing.Wait()
	defer stop(nil)

	if err := retry(ctx, startTime, players.checkConnected); err != nil {
		return err
	}
	w.say("%d bots are in, over WebSocket and QUIC", o.bots)
	meanwhile()
	players.rest()
	var found findings
	err = retry(ctx, settleTime, func() error {
		claims := w.claimsNow() // first, so that the zones have all that these speak of
		zones, err := fetchZones(ctx, c)
		if err != nil {
			return err
		}
		players.mu.Lock()
		defer players.mu.Unlock()
		found, err = audit(zones, claims, players.bots)
		return err
	})
	if err == nil {
		w.say("%s", found)
	}
	return err
}

// retry returns nil once check does, and otherwise its last error.
func retry(ctx context.Context, limit time.Duration, check func() error) error {
	for deadline := time.Now().Add(limit); ; {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if !sleep(ctx, 5*game.Step) {
			return context.Cause(ctx)
		}
	}
}

func (c *crowd) play(ctx context.Context) (err error) {
	for err == nil && sleep(ctx, game.Step) {
		c.mu.Lock()
		for _, bot := range c.bots {
			err = errors.Join(err, bot.Play(c.resting))
		}
		c.mu.Unlock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var leaving sync.WaitGroup
	for _, bot := range c.bots {
		leaving.Go(func() { _ = bot.Client.Close() }) // it has nothing left to send
	}
	leaving.Wait()
	return err
}

func (c *crowd) rest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resting = true
}

func (c *crowd) checkConnected() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, bot := range c.bots {
		if bot.Client.Stats().Connections == 0 {
			return errors.Join(fmt.Errorf("%s has not got in", bot.Name), bot.Client.Err())
		}
	}
	return nil
}
