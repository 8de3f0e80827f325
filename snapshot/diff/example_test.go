package diff_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/snapshot/diff"
)

type Position struct{ X, Y int32 }

// play runs five ticks, of which the third moves the hero by step.
func play(step int32) *snapshot.Checkpoints {
	g := group.New()
	g.Register(member.Define[Position]("position"))
	hero, ring := g.Spawn(Position{}), snapshot.NewCheckpoints(g, 8)
	for _, step := range []int32{1, 1, step, 1, 1} {
		group.Mut[Position](g, hero).Y += step
		g.Step()
		check(ring.Take())
	}
	return ring
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ring, peer := play(1), play(2)
	const confirmed = 3
	theirHash, err := peer.Hash(confirmed)
	check(err)
	var theirFile bytes.Buffer
	check(peer.Save(&theirFile, confirmed))

	ourHash, err := ring.Hash(confirmed)
	check(err)
	if ourHash != theirHash {
		var ourFile bytes.Buffer
		check(ring.Save(&ourFile, confirmed))
		ours, err := diff.Read(&ourFile, snapshot.Limits{})
		check(err)
		theirs, err := diff.Read(&theirFile, snapshot.Limits{Memory: 1 << 30})
		check(err)
		for d := range diff.Between(ours, theirs) {
			fmt.Println(d)
		}
	}
	// Output: ~ 0v1 position.Y: 3 -> 4
}
