package snapshot_test

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func ExampleSave() {
	type Position struct{ X, Y float64 }
	core := member.NewRegistry(member.Define[Position]("position"))
	g := group.New()
	g.AddWorld("core", core)
	hero := g.Spawn(Position{X: 3})

	var file bytes.Buffer
	if err := snapshot.Save(&file, g); err != nil {
		log.Fatal(err)
	}
	g.Despawn(hero)
	if err := snapshot.Load(&file, g); err != nil {
		log.Fatal(err)
	}
	fmt.Println(group.Get[Position](g, hero))
	// Output: {3 0} true
}

func ExampleReportTo() {
	type Life struct{ HP, Shield int16 }
	old := group.New()
	old.Register(member.Define[Life]("life"))
	hero := old.Spawn(Life{HP: 40})
	var file bytes.Buffer
	if err := snapshot.Save(&file, old); err != nil {
		log.Fatal(err)
	}

	type Health struct{ Current, Max int16 }
	g := group.New()
	g.Register(member.Define[Health]("health",
		member.Formerly("life"),
		member.FieldFormerly("Current", "HP"),
		member.Default("Max", 100),
		member.DropField("Shield"),
	))
	var report snapshot.Report
	if err := snapshot.Load(&file, g, snapshot.ReportTo(&report)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(group.Get[Health](g, hero))
	fmt.Println(report)
	// Output:
	// {40 100} true
	// component "health": renamed from life to health
	// component "health", field Current: renamed from HP to Current
	// component "health", field Shield: dropped
	// component "health", field Max: defaulted
}

func ExampleLoad_migration() {
	type PurseV0 struct{ Gold, Silver int }
	type Purse struct{ Coins int }
	purse := member.Define[Purse]("purse",
		member.Version(1),
		member.Migrate(0, func(old PurseV0) (Purse, error) {
			return Purse{Coins: 100*old.Gold + old.Silver}, nil
		}),
	)

	old, g := group.New(), group.New()
	old.Register(member.Define[PurseV0]("purse"))
	g.Register(purse)
	hero := old.Spawn(PurseV0{Gold: 2, Silver: 5})
	var file bytes.Buffer
	if err := snapshot.Save(&file, old); err != nil {
		log.Fatal(err)
	}
	if err := snapshot.Load(&file, g); err != nil {
		log.Fatal(err)
	}
	fmt.Println(group.Get[Purse](g, hero))
	// Output: {205} true
}

func ExampleAutosaver() {
	dir, err := os.MkdirTemp("", "saves")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	g, path := group.New(), filepath.Join(dir, "auto.orrery")

	type Slot struct {
		Name   string
		Played time.Duration
	}
	var saver snapshot.Autosaver
	saver.Start(path, g, snapshot.Header(Slot{"Harbour", time.Hour}), snapshot.Compress())
	g.Step() // the game goes on
	if err := saver.Wait(); err != nil {
		fmt.Println(err)
	}
	fmt.Println(snapshot.ReadHeaderFile[Slot](path))
	// Output: {Harbour 1h0m0s} <nil>
}
