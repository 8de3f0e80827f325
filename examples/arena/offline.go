//go:build !js

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// playOffline plays a battle beside a replica and a loaded copy, and reports on them.
func playOffline(out io.Writer, config battle.Config, ticks int) error {
	game, err := battle.New(config)
	if err != nil {
		return err
	}
	audience, err := newSpectator(game)
	if err != nil {
		return err
	}
	var playing time.Duration
	play := func() error {
		began := time.Now()
		err := game.Update(battle.Step)
		playing += time.Since(began)
		return errors.Join(err, audience.catchUp())
	}

	for range ticks / 2 {
		if err := play(); err != nil {
			return err
		}
	}
	loaded, err := saveAndLoad(game, config)
	if err != nil {
		return err
	}
	for range ticks - ticks/2 {
		if err := errors.Join(play(), loaded.game.Update(battle.Step)); err != nil {
			return err
		}
	}

	g := game.Group()
	fmt.Fprintf(out, "battle   %d units after %d ticks, kills by team %v\n", g.Len(), g.Tick(), resources.Must[battle.Score](g).Kills)
	fmt.Fprintf(out, "tick     %v on average\n", (playing / time.Duration(ticks)).Round(time.Microsecond))
	fmt.Fprintf(out, "delta    %d bytes on average\n", audience.received/ticks)
	fmt.Fprintf(out, "save     %d bytes at tick %d\n", loaded.fileSize, ticks/2)
	return errors.Join(verdict(out, "replica", audience.compare(game)), verdict(out, "copy", loaded.compare(game)))
}

func verdict(out io.Writer, name string, difference error) error {
	if difference != nil {
		return fmt.Errorf("the %s differs from the original: %w", name, difference)
	}
	fmt.Fprintf(out, "%-8s equal to the original\n", name)
	return nil
}

// spectator follows a battle by deltas alone, as a client over a network would.
type spectator struct {
	source   *delta.Source
	replica  *delta.Replica
	view     *schedule.App
	packet   []byte
	received int // bytes
}

func newSpectator(game *schedule.App) (*spectator, error) {
	view, err := battle.NewView()
	if err != nil {
		return nil, err
	}
	return &spectator{source: delta.NewSource(game.Group()), replica: delta.NewReplica(view.Group()), view: view}, nil
}

func (s *spectator) catchUp() (err error) {
	if s.packet, _, err = s.source.AppendSince(s.packet[:0], s.replica.Cursor().WithFormat(2)); err != nil {
		return err
	}
	s.received += len(s.packet)
	if err := s.replica.Apply(s.packet); err != nil {
		return err
	}
	return s.view.Update(battle.Step) // it keeps health bars of its own
}

func (s *spectator) compare(original *schedule.App) error {
	return delta.Compare(original.Group(), s.view.Group())
}

// loadedCopy is a second battle that went on from a save of the first.
type loadedCopy struct {
	game     *schedule.App
	fileSize int64
}

func saveAndLoad(original *schedule.App, config battle.Config) (*loadedCopy, error) {
	dir, err := os.MkdirTemp("", "arena")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "battle.save")
	if err := snapshot.SaveFile(path, original.Group()); err != nil {
		return nil, err
	}
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}

	game, err := battle.New(config)
	if err != nil {
		return nil, err
	}
	return &loadedCopy{game, file.Size()}, snapshot.LoadFile(path, game.Group())
}

func (c *loadedCopy) compare(original *schedule.App) error {
	want, errOriginal := snapshot.Hash(original.Group())
	got, errCopy := snapshot.Hash(c.game.Group())
	if err := errors.Join(errOriginal, errCopy); err != nil || got == want {
		return err
	}
	return fmt.Errorf("its hash is %016x, not %016x", got, want)
}
