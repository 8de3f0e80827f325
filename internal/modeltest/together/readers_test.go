package together

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

// A reader catches up with the game, and returns a function that says, in the words of the
// manual's table, what it has seen since.
var readers = map[string]func(*game) (report func() string){
	"queries, indexes":   queriesAndIndexes,
	"`Changed`, `Added`": changes,
	"watchers":           watchers,
	"`Cause`":            cause,
	"a watcher's writes": watchersWrites,
	"lifecycles":         lifecycles,
	"the state":          states,
	"events":             waitingEvents,
	"logs":               logs,
	"a source sends":     source,
}

type (
	readUnit   = join.Read[unit]
	readArmour = join.Read[armour]
)

func queriesAndIndexes(g *game) func() string {
	joined := join.New2[readUnit, readArmour](g.Group)
	index := group.NewIndex(g.Group, func(u unit) int { return u.Rank })
	finders := map[string]func() []entity.ID{
		"one member":   rowsOf(join.New1[readUnit](g.Group).All),
		"a join":       rowsOf(joined.All),
		"Maybe":        rowsOf(join.New2[readUnit, join.Maybe[armour]](g.Group).All),
		"a write":      rowsOf(join.New2[unit, readArmour](g.Group).All),
		"Implementing": rowsOf(func() iter.Seq2[entity.ID, ranked] { return join.Implementing[ranked](g.Group) }),
		"no filter":    matchesOf(g),
		"With":         matchesOf(g, join.With[armour]()),
		"Without":      matchesOf(g, join.Without[group.ChildOf]()),
		"Tagged":       matchesOf(g, join.Tagged(g.red)),
		"Equal":        matchesOf(g, join.Equal(armour{2})),
		"Where":        matchesOf(g, join.Where(func(u unit) bool { return u.Rank == 1 })),
		"OrderBy":      matchesOf(g, join.OrderBy(func(a, b unit) int { return cmp.Compare(a.Rank, b.Rank) })),
		"a tag":        func() []entity.ID { return slices.Collect(g.red.All()) },
		"an index":     func() []entity.ID { return index.Find(1) },
		"Chunks": func() (found []entity.ID) {
			for entities := range joined.Chunks() {
				found = append(found, entities...)
			}
			return found
		},
		"Parallel": func() (found []entity.ID) {
			var mu sync.Mutex
			joined.Parallel(func(entities []entity.ID, _ join.Chunk2[readUnit, readArmour]) {
				mu.Lock()
				defer mu.Unlock()
				found = append(found, entities...)
			})
			return found
		},
		"Pairs": func() (found []entity.ID) {
			for pair := range joined.Pairs() {
				found = append(found, pair[:]...)
			}
			return found
		},
		"Lookup": func() []entity.ID {
			return slices.DeleteFunc([]entity.ID{g.bystander, g.hero}, func(e entity.ID) bool {
				_, ok := joined.Lookup(e)
				return !ok
			})
		},
	}
	for _, find := range finders {
		find()
	}
	return func() string {
		for name, find := range finders {
			if found := find(); g.who(found) != "all" {
				return fmt.Sprint(name, " found ", found)
			}
		}
		_, _, single := joined.Single()
		assert.False(g.t, single)
		assert.Equal(g.t, 2, joined.Count())
		return "find it"
	}
}

type ranked interface{ rank() int }

func rowsOf[Row any](all func() iter.Seq2[entity.ID, Row]) func() []entity.ID {
	return func() (found []entity.ID) {
		for e := range all() {
			found = append(found, e)
		}
		return found
	}
}

func matchesOf(g *game, filters ...join.Filter) func() []entity.ID {
	q := join.New0(g.Group, filters...)
	return func() []entity.ID { return slices.Collect(q.All()) }
}

// who puts a list of entities into a word.
func (g *game) who(entities []entity.ID) string {
	entities = slices.SortedFunc(slices.Values(entities), entity.Compare)
	switch {
	case slices.Equal(entities, []entity.ID{g.hero}):
		return "it"
	case slices.Equal(entities, []entity.ID{g.bystander, g.hero}):
		return "all"
	}
	return fmt.Sprint(entities)
}

// agreed returns the one thing that several readers of a kind report.
func agreed(reports ...string) string { return strings.Join(slices.Compact(reports), " or ") }

func changes(g *game) func() string {
	changed, added := matchesOf(g, join.Changed[unit]()), matchesOf(g, join.Added[armour]())
	changed()
	added()
	return func() string { return "match " + agreed(g.who(changed()), g.who(added())) }
}

// turnover is who came and went, as one reader tells it.
type turnover struct{ came, went []entity.ID }

func (v *turnover) note(e entity.ID, comes bool) {
	if comes {
		v.came = append(v.came, e)
	} else {
		v.went = append(v.went, e)
	}
}

func (v *turnover) in(g *game) string {
	switch came := g.who(v.came); {
	case len(v.came)+len(v.went) == 0:
		return "nothing"
	case came == "it" && len(v.went) == 0:
		return "a birth"
	case came == "it" && g.who(v.went) == "it":
		return "a death, a birth"
	case came == "all" && slices.Equal(v.went, []entity.ID{g.bystander}):
		return "all reborn"
	}
	return fmt.Sprintf("%+v", *v)
}

func watchLives(g *game) *turnover {
	var lives turnover
	g.OnSpawn(func(e entity.ID) { lives.note(e, true) })
	g.OnDespawn(func(e entity.ID) { lives.note(e, false) })
	return &lives
}

func watchers(g *game) func() string {
	var components, tagged turnover
	lives := watchLives(g)
	group.OnAdd(g.Group, func(e entity.ID, _ armour) { components.note(e, true) })
	group.OnRemove(g.Group, func(e entity.ID, _ armour) { components.note(e, false) })
	g.OnTag(g.red, tagged.note)
	return func() string { return agreed(lives.in(g), components.in(g), tagged.in(g)) }
}

func cause(g *game) func() string {
	var heard []string
	group.OnAdd(g.Group, func(entity.ID, unit) { heard = append(heard, g.Cause().String()) })
	return func() string {
		assert.Equal(g.t, group.Playing, g.Cause(), "afterwards")
		return agreed(heard...)
	}
}

func watchersWrites(g *game) func() string {
	group.OnAdd(g.Group, func(e entity.ID, _ unit) {
		group.Mut[unit](g.Group, e).Blessed = true
		group.Set(g.Group, e, armour{9})
	})
	return func() string {
		words := map[bool]string{true: "stay", false: "are dropped"}
		u, _ := group.Get[unit](g.Group, g.hero)
		a, _ := group.Get[armour](g.Group, g.hero)
		return agreed(words[u.Blessed], words[a.Plates == 9])
	}
}

func lifecycles(g *game) func() string {
	g.lifecycle = nil
	return func() string {
		g.tick()
		calls := cmp.Or(strings.Join(g.lifecycle, ", "), "no call")
		g.lifecycle = nil
		g.must(g.app.Close())
		assert.Equal(g.t, []string{"`Done`", "`Done`"}, g.lifecycle, "both had begun")
		return calls
	}
}

func states(g *game) func() string {
	g.passages = nil
	return func() string {
		g.tick()
		switch {
		case len(g.passages) > 0:
			return strings.Join(g.passages, ", ")
		case g.stage.Current() == "fight":
			return "goes back"
		}
		return "stays"
	}
}

func waitingEvents(g *game) func() string {
	bells := events.NewReader[bell](g)
	events.Send(g, bell{})
	return func() string {
		if len(bells.Consume()) == 1 {
			return "stay"
		}
		return "are dropped"
	}
}

func logs(g *game) func() string {
	follow := func(log *member.Log, comes, goes member.Change) func() string {
		log.Start()
		cursor := log.Sequence()
		return func() string {
			var v turnover
			entries, complete := log.Since(cursor)
			assert.True(g.t, complete)
			for _, entry := range entries {
				if entry.Change == comes || entry.Change == goes {
					v.note(entry.Entity, entry.Change == comes)
				}
			}
			return v.in(g)
		}
	}
	lives, rows := follow(g.Log(), member.Spawned, member.Despawned), follow(g.World("gear").Log(), member.Arrived, member.Left)
	return func() string { return agreed(lives(), rows()) }
}

func source(g *game) func() string {
	follower := newEmptyGame(g.t)
	from, replica := delta.NewSource(g.Group), delta.NewReplica(follower.Group)
	g.must(catchUp(replica, from))
	lives := watchLives(follower)
	return func() string {
		g.must(catchUp(replica, from))
		g.must(delta.Compare(g.Group, follower.Group))
		return lives.in(g)
	}
}
