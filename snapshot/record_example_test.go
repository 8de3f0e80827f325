package snapshot_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func ExampleRecorder() {
	type Gold struct{ Coins int }
	g, replayed := group.New(), group.New()
	g.Register(member.Define[Gold]("gold"))
	replayed.Register(member.Define[Gold]("gold"))
	hero := g.Spawn(Gold{})

	var file bytes.Buffer
	recorder, err := snapshot.NewRecorder(&file, g)
	if err != nil {
		log.Fatal(err)
	}
	defer recorder.Close()
	for range 5 {
		group.Mut[Gold](g, hero).Coins += 10
		g.Step()
		if err := recorder.Record("loot"); err != nil {
			log.Fatal(err)
		}
	}

	player, err := snapshot.NewPlayer(&file, replayed)
	if err != nil {
		log.Fatal(err)
	}
	if err := player.PlayTo(3); err != nil {
		log.Fatal(err)
	}
	player.Close() // the game can go on from tick 3
	fmt.Println(group.Get[Gold](replayed, hero))
	// Output: {30} true
}
