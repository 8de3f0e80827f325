package entity_test

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
)

func ExampleID() {
	g := group.New()
	first := g.Spawn()
	g.Despawn(first)
	fmt.Println(first, g.Spawn(), g.SpawnLocal(), entity.ID{})
	// Output: 0v1 0v2 L0v1 none
}
