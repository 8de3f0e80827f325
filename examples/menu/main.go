// Menu keeps a retained menu as an ordered tree in the member "ui": it builds the
// menu once, and then edits it.
package main

import (
	"fmt"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
)

// Label is the text of a menu or of one of its items.
type Label string

// Loads is a relation from an item to the save slot that it loads. The item goes with its slot.
type Loads struct{ Slot entity.ID }

// The menu is this process's own, so its types are transient and its entities local.
var ui = member.NewRegistry(
	member.Define[Label]("label", member.Transient()),
	relation.Define[Loads]("loads", relation.Cascade, member.Transient()),
	relation.DefineTree(member.Transient()),
)

func main() {
	g := group.New()
	g.AddWorld("ui", ui)
	tree := relation.TreeOf(g)
	add := func(parent entity.ID, components ...any) entity.ID {
		item := g.SpawnLocal(components...)
		tree.Append(parent, item)
		return item
	}
	draw := func(root entity.ID, title string) {
		fmt.Println(title)
		for item, depth := range tree.Descendants(root) {
			label, _ := group.Get[Label](g, item)
			fmt.Println(strings.Repeat("  ", depth) + string(label))
		}
	}

	castle, swamp := g.Spawn(), g.Spawn() // the save slots
	menu := g.SpawnLocal()
	add(menu, Label("New game"))
	load := add(menu, Label("Load"))
	add(load, Label("Castle"), Loads{castle})
	latest := add(load, Label("Swamp"), Loads{swamp})
	options := add(menu, Label("Options"))
	sound := add(options, Label("Sound"))
	add(options, Label("Keys"))
	add(menu, Label("Quit"))
	draw(menu, "At the start")

	tree.Insert(menu, 0, g.SpawnLocal(Label("Resume"))) // a new item, at the top
	tree.Move(latest, 0)                                // among its siblings
	tree.Insert(menu, 3, sound)                         // to another parent
	draw(menu, "Paused")

	commands := group.NewCommands(g) // as a system would, from a loop over the clicks
	commands.Despawn(castle)
	tree.QueueDespawn(commands, options)
	commands.Apply()
	draw(menu, "Without the castle and the options")
}
