package schedule_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

type (
	// Fuse is declared by no plugin.
	Fuse   struct{ Left int }
	burner interface{ Burn() int }
	shower interface{ Show() int }
)

func (f *Fuse) Burn() int { f.Left--; return f.Left }
func (f Fuse) Show() int  { return f.Left }

// probe is a system that adds what it sees to a sum of its own, and takes long
// enough to be given to a worker.
func probe(sums map[string]*int, name string, setUp func(*schedule.Setup) func() int) schedule.System {
	sum := new(int)
	sums[name] = sum
	return schedule.Update.System(name, func(s *schedule.Setup) schedule.Func {
		look := setUp(s)
		return func(schedule.Time) error {
			time.Sleep(200 * time.Microsecond)
			*sum = *sum*31 + look()
			return nil
		}
	})
}

func counting(filters func(*group.Group) []join.Filter) func(*schedule.Setup) func() int {
	return func(s *schedule.Setup) func() int {
		q := join.New2[join.Read[Health], join.Maybe[Fuse]](s.Group, filters(s.Group)...)
		return func() (n int) {
			for e := range q.All() {
				n = n*3 + int(e.Index())
			}
			return n
		}
	}
}

func only(filters ...join.Filter) func(*group.Group) []join.Filter {
	return func(*group.Group) []join.Filter { return filters }
}

func playCrowd(t *testing.T, workers int) map[string]*int {
	t.Helper()
	sums := map[string]*int{}
	var byPoints *group.Index[Health, int]
	setUps := []func(*schedule.Setup) func() int{
		counting(only(join.Changed[Health]())),
		counting(only(join.Added[Fuse]())),
		counting(only(join.Changed[Fuse](), join.ByHandle())),
		counting(only(join.OrderBy(func(a, b Health) int { return cmp.Compare(a.Points, b.Points) }))),
		counting(func(g *group.Group) []join.Filter { return []join.Filter{join.Tagged(tags.Named(g, "lit"))} }),
		func(s *schedule.Setup) func() int {
			if schedule.ReadKey[Health](s); byPoints == nil {
				byPoints = group.NewIndex(s.Group, func(h Health) int { return h.Points % 7 })
			}
			return func() int { return len(byPoints.Find(3)) }
		},
		func(s *schedule.Setup) func() int {
			parents := join.New1[join.Read[group.ChildOf]](s.Group)
			return func() (n int) {
				for _, row := range parents.All() {
					n += len(s.Group.Children(row.Get().Get().Parent))
				}
				return n
			}
		},
		func(s *schedule.Setup) func() int {
			all := join.Implementing[shower](s.Group)
			return func() (n int) {
				for _, v := range all {
					n += v.Show()
				}
				return n
			}
		},
		func(s *schedule.Setup) func() int {
			all := join.Implementing[burner](s.Group)
			return func() (n int) {
				for _, v := range all {
					n += v.Burn()
				}
				return n
			}
		},
		func(s *schedule.Setup) func() int {
			pings := schedule.NewReader[Ping](s)
			return func() (n int) {
				for _, ping := range pings.Consume() {
					n = n*3 + ping.N
				}
				return n
			}
		},
		func(s *schedule.Setup) func() int {
			commands, pings, dice := s.ReservingCommands(), schedule.NewWriter[Ping](s), s.Random()
			lit := tags.Named(s.Group, "lit")
			return func() int {
				e := commands.Reserve(Health{dice.IntN(50)}, Position{})
				commands.Spawn(Health{}, group.ChildOf{Parent: e})
				commands.Tag(e, lit)
				pings.Send(Ping{int(e.Index())})
				return lit.Len()
			}
		},
		func(s *schedule.Setup) func() int {
			q, commands, dice := join.New1[Health](s.Group, join.With[Position]()), s.Commands(), s.Random()
			return func() int {
				for e, row := range q.All() {
					switch row.Get().Points++; dice.IntN(12) {
					case 0:
						commands.Despawn(e)
					case 1:
						group.QueueSet(commands, e, Fuse{100})
					}
				}
				return commands.Len()
			}
		},
	}
	var systems []schedule.System
	for i, setUp := range setUps {
		for twin := range 3 {
			systems = append(systems, probe(sums, fmt.Sprint(i, "/", twin), setUp))
		}
	}
	play(t, compose(t, schedule.Config{Workers: workers}, plugin(systems...)), 12)
	return sums
}

func TestEveryKindOfAccessSeesTheSameWithAnyNumberOfWorkers(t *testing.T) {
	want := playCrowd(t, 1)
	for name, sum := range want {
		require.NotZero(t, *sum, name)
	}
	assert.Equal(t, want, playCrowd(t, 2))
	assert.Equal(t, want, playCrowd(t, 8))
}

func TestImplementingTakesOnTypesThatAreRegisteredLater(t *testing.T) {
	app := newApp(t,
		schedule.Update.System("burn", using(func(s *schedule.Setup) { join.Implementing[burner](s.Group) })),
		schedule.Update.System("show", using(func(s *schedule.Setup) { schedule.ReadKey[Fuse](s) })))
	app.Group().Spawn(Fuse{})
	play(t, app, 1)
	systems := app.Plan().Phases[0].Systems
	assert.Equal(t, []string{"schedule_test.Fuse"}, systems[0].Writes)
	assert.Equal(t, []string{"burn"}, systems[1].After)
}

func TestAFrameWithoutATickReportsPointerWrites(t *testing.T) {
	app := newApp(t)
	g, heard := app.Group(), 0
	group.OnSet(g, func(_ entity.ID, h Health) { heard += h.Points })
	e := g.Spawn(Health{})
	app.Pause()
	group.Mut[Health](g, e).Points = 7
	play(t, app, 1)
	assert.Equal(t, 7, heard)
}
