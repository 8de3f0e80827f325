package snapshot_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

type State interface{ Mood() string }

type Idle struct{}
type Chase struct{ Target entity.ID }
type Brain struct{ State State }

var states = member.Variant[State](member.Case[Idle]("idle"), member.Case[*Chase]("chase"))
var brain = member.Define[Brain]("brain", states)

func (Idle) Mood() string     { return "bored" }
func (c *Chase) Mood() string { return "after " + c.Target.String() }

func Example_variant() {
	g := group.New()
	g.Register(brain)
	wolf := g.Spawn(Brain{&Chase{Target: g.Spawn()}})

	var file bytes.Buffer
	if err := snapshot.Save(&file, g); err != nil {
		log.Fatal(err)
	}
	group.Set(g, wolf, Brain{Idle{}})
	if err := snapshot.Load(&file, g); err != nil {
		log.Fatal(err)
	}
	loaded, _ := group.Get[Brain](g, wolf)
	fmt.Println(loaded.State.Mood())
	// Output: after 0v1
}
