//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/examples/predict/shooter"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// What a trial must reach.
const mostMissing, leastHits = 0.02, 0.95

// trial is a match of bots, and what was measured in it.
type trial struct {
	*match
	aimed map[shooter.Shot]bool // whether each well-aimed shot was compensated
	hits  map[shooter.Shot]bool // as the server judged them
}

// share is a count out of another.
type share struct{ part, whole int }

func (s share) fraction() float64 { return float64(s.part) / float64(max(s.whole, 1)) }

func (s share) String() string {
	return fmt.Sprintf("%d of %d (%.2f%%)", s.part, s.whole, 100*s.fraction())
}

// totals is the counters of all bots.
type totals struct {
	missing               share
	corrections, replayed int
	down, up              int64
}

func playTrial(out io.Writer, opts options) (err error) {
	t := &trial{aimed: map[shooter.Shot]bool{}, hits: map[shooter.Shot]bool{}}
	t.match, err = newMatch(schedule.Plugin{Name: "trial", Systems: []schedule.System{schedule.PostUpdate.System("note hits", t.noteHits)}})
	if err != nil {
		return err
	}
	dial, stop, err := listen(t.server.Net(), opts.transport, &netsync.Link{Seed: 1, Delay: opts.delay, Loss: opts.loss})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.close(), stop()) }()
	if err := t.addBots(opts.bots, dial); err != nil {
		return err
	}
	fmt.Fprintf(out, "%d bots play for %g s over %s, with %v each way and %g%% loss\n", opts.bots, opts.seconds, opts.transport, opts.delay, 100*opts.loss)
	counted, err := t.play(time.Duration(opts.seconds * float64(time.Second)))
	if err != nil {
		return err
	}
	return t.report(out, counted, opts.seconds*float64(opts.bots))
}

func (t *trial) noteHits(s *schedule.Setup) schedule.Func {
	shots := schedule.NewReader[shooter.Shot](s)
	return func(schedule.Time) error {
		for _, shot := range shots.Consume() {
			t.hits[shot] = true
		}
		return nil
	}
}

// play counts from when every bot has joined, and then lets the game come to rest.
func (t *trial) play(length time.Duration) (totals, error) {
	t.rest(true)
	if err := t.await("a bot could not join", t.isPlaying); err != nil {
		return totals{}, err
	}
	for _, bot := range t.bots {
		bot.Aimed = func(shot shooter.Shot, compensated bool) { t.aimed[shot] = compensated }
	}
	t.rest(false)
	before := t.totals()
	if err := t.playFor(length); err != nil {
		return totals{}, err
	}
	counted := t.totals().since(before)

	t.rest(true)
	if err := t.playFor(2 * time.Second); err != nil { // the last bullets land
		return totals{}, err
	}
	t.app.Pause()
	lastTick := t.app.Group().Tick()
	return counted, t.await("a bot never got the last state", func(bot *shooter.Bot) bool { return bot.Net().Stats().ServerTick == lastTick })
}

func (t *trial) isPlaying(bot *shooter.Bot) bool {
	return slices.ContainsFunc(t.server.Stats(), func(p predict.PlayerStats) bool { return p.Client == bot.Net().ID() && p.Ticks > 0 })
}

func (t *trial) rest(resting bool) {
	for _, bot := range t.bots {
		bot.Resting = resting
	}
}

func (t *trial) totals() (sum totals) {
	for _, player := range t.server.Stats() {
		sum.missing = share{sum.missing.part + player.Missing, sum.missing.whole + player.Ticks}
	}
	for _, bot := range t.bots {
		bytes := bot.Net().Stats()
		sum.corrections += bot.Stats().Corrections
		sum.replayed += bot.Stats().Replayed
		sum.down, sum.up = sum.down+bytes.BytesReceived, sum.up+bytes.BytesSent
	}
	return sum
}

func (sum totals) since(before totals) totals {
	return totals{
		missing:     share{sum.missing.part - before.missing.part, sum.missing.whole - before.missing.whole},
		corrections: sum.corrections - before.corrections, replayed: sum.replayed - before.replayed,
		down: sum.down - before.down, up: sum.up - before.up,
	}
}

func (t *trial) hitRate(compensated bool) (rate share) {
	for shot, was := range t.aimed {
		if was != compensated {
			continue
		}
		rate.whole++
		if t.hits[shot] {
			rate.part++
		}
	}
	return rate
}

func (t *trial) report(out io.Writer, sum totals, botSeconds float64) error {
	with, without := t.hitRate(true), t.hitRate(false)
	fmt.Fprintf(out, "ticks without input     %v\n", sum.missing)
	fmt.Fprintf(out, "corrections             %d, for %d hits; %d ticks played again\n", sum.corrections, len(t.hits), sum.replayed)
	fmt.Fprintf(out, "well-aimed shots hit    %v with lag compensation\n", with)
	fmt.Fprintf(out, "                        %v without\n", without)
	fmt.Fprintf(out, "bytes a second a bot    %.0f down, %.0f up\n", float64(sum.down)/botSeconds, float64(sum.up)/botSeconds)

	errs := []error{t.compare()}
	if errs[0] == nil {
		fmt.Fprintln(out, "every client ends equal to the server")
	}
	if sum.missing.fraction() > mostMissing {
		errs = append(errs, fmt.Errorf("over %g%% of ticks lacked their input", 100*mostMissing))
	}
	if with.fraction() < leastHits {
		errs = append(errs, fmt.Errorf("under %g%% of well-aimed shots hit", 100*leastHits))
	}
	return errors.Join(errs...)
}

func (t *trial) compare() error {
	errs := []error{t.closeBots()} // which takes back what they had predicted
	for i, bot := range t.bots {
		server, client := t.app.Group(), bot.App.Group()
		if err := delta.Compare(server, client); err != nil {
			errs = append(errs, fmt.Errorf("bot %d ends unlike the server: %w", i+1, err))
		} else if client.Len() != server.Len() {
			errs = append(errs, fmt.Errorf("bot %d ends with %d entities, and the server with %d", i+1, client.Len(), server.Len()))
		}
	}
	return errors.Join(errs...)
}
