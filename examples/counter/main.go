// Counter follows entities from Init through Frame to Done, and shows a failing
// tick being undone.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/schedule"
)

// Counter counts up to its limit, and then its entity goes.
type Counter struct {
	Name         string
	Value, Limit int
}

var counting = schedule.Plugin{
	Name:  "counting",
	Types: []member.Definition{member.Define[Counter]("counter")},
	Systems: []schedule.System{
		schedule.Startup.System("spawn", schedule.Exclusive(spawn)),
		schedule.Update.System("count", count),
		schedule.PostUpdate.System("flaky", flaky),
	},
}

func spawn(g *group.Group, _ schedule.Time) error {
	g.Spawn(Counter{Name: "short", Limit: 2})
	g.Spawn(Counter{Name: "long", Limit: 100})
	return nil
}

func count(s *schedule.Setup) schedule.Func {
	commands := s.Commands()
	return schedule.Each(s, join.New1[Counter], schedule.Lifecycle[join.Row1[Counter]]{
		Init: func(_ entity.ID, row join.Row1[Counter]) error {
			fmt.Println("init", row.Get().Name)
			return nil
		},
		Frame: func(e entity.ID, row join.Row1[Counter], t schedule.Time) error {
			counter := row.Get()
			counter.Value++
			fmt.Printf("tick %d: %s is %d\n", t.Tick, counter.Name, counter.Value)
			if counter.Value == counter.Limit {
				commands.Despawn(e)
			}
			return nil
		},
		Done: func(_ entity.ID, row join.Row1[Counter]) error {
			fmt.Println("done", row.Get().Name, "at", row.Get().Value)
			return nil
		},
	})
}

// flaky fails the first time that it sees tick 2. Its own variable is no part of
// the group, so the rollback leaves it set.
func flaky(*schedule.Setup) schedule.Func {
	failed := false
	return func(t schedule.Time) error {
		if t.Tick == 2 && !failed {
			failed = true
			return errors.New("out of luck")
		}
		return nil
	}
}

func main() {
	app, err := schedule.New(group.New(), schedule.Config{
		Transactional: true,
		OnError: func(failure *schedule.Error) error {
			fmt.Printf("tick %d is undone, as %s failed: %v\n", failure.Tick, failure.System, failure.Err)
			return nil // play on
		},
	}, counting)
	for err == nil && app.Group().Tick() < 4 {
		err = app.RunTick()
	}
	if err == nil {
		err = app.Close()
	}
	if err != nil {
		log.Fatal(err)
	}
}
