//go:build !js

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

const ticks = 30

type slot struct {
	Title string
	Level int
}

var header = slot{"Harbour", 3}

// played is the game after its ticks.
type played struct {
	*schedule.App
	prefab    *snapshot.Prefab
	recording bytes.Buffer
}

func playAlone() (*played, error) {
	app, err := newApp()
	if err != nil {
		return nil, err
	}
	p := &played{App: app}
	p.prefab, err = snapshot.NewTreePrefab(app.Group(), buildTower(app.Group(), 2))
	if err != nil {
		return nil, err
	}
	stop, err := app.Record(&p.recording)
	if err != nil {
		return nil, err
	}
	return p, errors.Join(runTicks(app, ticks), stop())
}

func runTicks(app *schedule.App, n int) error {
	for range n {
		if err := app.RunTick(); err != nil {
			return err
		}
	}
	return nil
}

func writeFiles(dir string) error {
	p, err := playAlone()
	if err != nil {
		return err
	}
	g := p.Group()
	hash, err := snapshot.Hash(g)
	return errors.Join(err,
		snapshot.SaveFile(filepath.Join(dir, "snapshot"), g, snapshot.Header(header)),
		snapshot.SaveFile(filepath.Join(dir, "compressed"), g, snapshot.Header(header), snapshot.Compress()),
		p.prefab.SaveFile(filepath.Join(dir, "prefab")),
		os.WriteFile(filepath.Join(dir, "recording"), p.recording.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "hash"), fmt.Appendln(nil, hash), 0o600),
		os.WriteFile(filepath.Join(dir, "schema"), delta.Schema(g), 0o600),
	)
}

// openFile tells the kind of a file by its name.
func openFile(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	original, err := playAlone()
	if err != nil {
		return err
	}
	opened, err := newApp()
	if err != nil {
		return err
	}
	switch filepath.Base(path) {
	case "prefab":
		return openPrefab(bytes.NewReader(data), opened.Group())
	case "recording":
		err = snapshot.Replay(bytes.NewReader(data), opened.Group())
	default:
		err = openSnapshot(data, opened.Group())
	}
	if err != nil {
		return err
	}
	if err := compare(original.Group(), opened.Group()); err != nil {
		return err
	}
	// Both go on alike only if the allocator and the scheduler's notes were understood too.
	return errors.Join(runTicks(original.App, ticks), runTicks(opened, ticks), compare(original.Group(), opened.Group()))
}

func openSnapshot(data []byte, g *group.Group) error {
	got, err := snapshot.ReadHeader[slot](bytes.NewReader(data))
	if err != nil {
		return err
	}
	if got != header {
		return fmt.Errorf("the header is %v, want %v", got, header)
	}
	return snapshot.Load(bytes.NewReader(data), g)
}

func openPrefab(r io.Reader, g *group.Group) error {
	prefab, err := snapshot.LoadPrefab(r, g)
	if err != nil {
		return err
	}
	if _, err := prefab.Import(g); err != nil {
		return err
	}
	built, err := newApp()
	if err != nil {
		return err
	}
	buildTower(built.Group(), 2)
	return compare(built.Group(), g)
}

func compare(want, got *group.Group) error {
	wanted, found := describe(want, true), describe(got, true)
	if wanted != found || want.Tick() != got.Tick() {
		return fmt.Errorf("at tick %d the state is\n%s\nwant, at tick %d,\n%s", got.Tick(), found, want.Tick(), wanted)
	}
	return nil
}
