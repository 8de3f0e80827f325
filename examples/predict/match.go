//go:build !js

package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orrery/orrery/examples/predict/shooter"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

const (
	frame = shooter.Step / 2
	// patience is how long to wait for what should take a few round trips.
	patience = 30 * time.Second
)

// match is a server and its bots, which one goroutine drives.
type match struct {
	server *predict.Server[shooter.Input]
	app    *schedule.App
	bots   []*shooter.Bot
	last   time.Time // of the last frame
}

func newMatch(more ...schedule.Plugin) (*match, error) {
	server, app, err := shooter.NewServer(more...)
	return &match{server: server, app: app, last: time.Now()}, err
}

func (m *match) addBots(n int, dial netsync.Dialer) error {
	for seed := range uint64(n) {
		bot, err := shooter.NewBot(dial, seed)
		if err != nil {
			return err
		}
		m.bots = append(m.bots, bot)
	}
	return nil
}

// playUntil runs frames until done holds or ctx ends.
func (m *match) playUntil(ctx context.Context, done func() bool) error {
	ticker := time.NewTicker(frame)
	defer ticker.Stop()
	for !done() {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
		}
		if err := m.runFrame(); err != nil {
			return err
		}
	}
	return nil
}

func (m *match) runFrame() error {
	elapsed := time.Since(m.last)
	m.last = m.last.Add(elapsed)
	errs := []error{m.app.Update(elapsed)}
	for _, bot := range m.bots {
		errs = append(errs, bot.App.Update(elapsed))
	}
	return errors.Join(errs...)
}

func (m *match) playFor(d time.Duration) error {
	end := time.Now().Add(d)
	return m.playUntil(context.Background(), func() bool { return time.Now().After(end) })
}

// await plays until ready holds for every bot.
func (m *match) await(failure string, ready func(*shooter.Bot) bool) error {
	ctx, cancel := context.WithTimeoutCause(context.Background(), patience, errors.New(failure))
	defer cancel()
	return m.playUntil(ctx, func() bool {
		for _, bot := range m.bots {
			if !ready(bot) {
				return false
			}
		}
		return true
	})
}

// closeBots closes them all at once, as each waits a round trip for the server to hang up.
func (m *match) closeBots() error {
	var closing sync.WaitGroup
	errs := make([]error, len(m.bots))
	for i, bot := range m.bots {
		closing.Go(func() { errs[i] = bot.Close() })
	}
	closing.Wait()
	return errors.Join(errs...)
}

func (m *match) close() error { return errors.Join(m.closeBots(), m.server.Close()) }
