package level_test

import (
	"fmt"
	"log"
	"os"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/level"
)

func Example() {
	g, files := newGame(), os.DirFS("testdata")

	keep, err := level.Load(files, "keep.json", g)
	if err != nil {
		log.Fatal(err)
	}
	instance, err := keep.Import(g)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(group.Get[Health](g, instance.Named("north")))
	// Output: {2 80 100} true
}

func ExampleEdit() {
	g, files := newGame(), os.DirFS("testdata")
	folder, _ := os.MkdirTemp("", "levels")
	defer os.RemoveAll(folder)
	path := folder + "/keep.json"

	keep, err := level.Edit(files, "keep.json", g)
	if err != nil {
		log.Fatal(err)
	}
	attic := g.Spawn(level.Name("attic"), Room{Title: "Attic"})
	group.Mut[Door](g, keep.Named("gate")).To = attic
	if err := level.SaveFile(path, g); err != nil {
		log.Fatal(err)
	}

	if err := level.Write(os.Stdout, g, level.Only(attic)); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {
	//   "format": 1,
	//   "entities": {
	//     "attic": {
	//       "components": {
	//         "room": {"Title": "Attic"},
	//       },
	//     },
	//   },
	// }
}
