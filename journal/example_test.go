package journal_test

import (
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/schedule"
)

func Example() {
	folder, _ := os.MkdirTemp("", "world")
	defer os.RemoveAll(folder)
	for range 2 {
		g := newGame()

		j, err := journal.Open(disk.Folder(folder), g, journal.Config{})
		if err != nil {
			log.Fatal(err)
		}
		if !j.Recovery().Found {
			populate(g)
		}
		for range 100 {
			play(g)
			if err := j.Commit(); err != nil {
				log.Fatal(err)
			}
		}
		if err := j.Close(); err != nil {
			log.Fatal(err)
		}

		fmt.Println(j.Durable())
	}
	// Output:
	// 100 true
	// 200 true
}

func Example_plugin() {
	folder, _ := os.MkdirTemp("", "world")
	defer os.RemoveAll(folder)
	game := schedule.Plugin{Name: "game", Systems: []schedule.System{
		schedule.Startup.System("begin", schedule.Exclusive(func(*group.Group, schedule.Time) error {
			fmt.Println("a new world")
			return nil
		})),
	}}
	for range 2 {
		g := group.New()

		saving := schedule.Journal(disk.Folder(folder), journal.Config{})
		app, err := schedule.New(g, schedule.Config{}, game, saving)
		if err != nil {
			log.Fatal(err)
		}

		if err := app.RunTick(); err != nil {
			log.Fatal(err)
		}
		if err := app.Close(); err != nil {
			log.Fatal(err)
		}
		fmt.Println(app.Journal().Durable())
	}
	// Output:
	// a new world
	// 1 true
	// 2 true
}
