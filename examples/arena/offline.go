package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// playOffline plays a battle beside a copy of it, and reports on them.
func playOffline(out io.Writer, config battle.Config, ticks int) error {
	game, err := battle.New(config)
	if err != nil {
		return err
	}

	var loaded *loadedCopy
	var playing time.Duration
	for tick := range ticks {
		if tick == ticks/2 {
			if loaded, err = saveAndLoad(game, config); err != nil {
				return err
			}
		}
		began := time.Now()
		if err := game.Update(battle.Step); err != nil {
			return err
		}
		playing += time.Since(began)
		if loaded != nil {
			if err := loaded.game.Update(battle.Step); err != nil {
				return err
			}
		}
	}

	g := game.Group()
	fmt.Fprintf(out, "battle   %d units after %d ticks, kills by team %v\n", g.Len(), g.Tick(), resources.Must[battle.Score](g).Kills)
	fmt.Fprintf(out, "tick     %v\n", (playing / time.Duration(ticks)).Round(time.Microsecond))
	fmt.Fprintf(out, "save     %d bytes at tick %d\n", loaded.fileSize, ticks/2)
	return verdict(out, "copy", loaded.compare(game))
}

func verdict(out io.Writer, name string, difference error) error {
	if difference != nil {
		return fmt.Errorf("the %s differs from the original: %w", name, difference)
	}
	fmt.Fprintf(out, "%-8s equal to the original\n", name)
	return nil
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
