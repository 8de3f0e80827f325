package netsync_test

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

var errFailed = errors.New("the tick failed")

// A jump notes a group's state, and returns the function that goes back to it.
var jumps = map[string]func(require.TestingT, *group.Group) (back func()){
	"load": func(t require.TestingT, g *group.Group) func() {
		var save bytes.Buffer
		require.NoError(t, snapshot.Save(&save, g))
		return func() { require.NoError(t, snapshot.Load(bytes.NewReader(save.Bytes()), g)) }
	},
	"restore": func(t require.TestingT, g *group.Group) func() {
		ring, tick := snapshot.NewCheckpoints(g, 1), g.Tick()
		require.NoError(t, ring.Take())
		return func() { require.NoError(t, ring.Restore(tick)) }
	},
}

// failOnce runs a tick in a transaction that is undone, and then in one that is kept.
func failOnce(t require.TestingT, g *group.Group, tick func(kept bool)) {
	require.ErrorIs(t, snapshot.Transact(g, func() error { tick(false); return errFailed }), errFailed)
	require.NoError(t, snapshot.Transact(g, func() error { tick(true); return nil }))
}

// consumers are the three ways to act on each event once.
func consumers[T any](g *group.Group) map[string]func() []T {
	var cursor events.Cursor[T]
	return map[string]func() []T{
		"frame":  func() []T { return events.Frame[T](g) },
		"cursor": func() []T { return events.Consume(g, &cursor) },
		"reader": events.NewReader[T](g).Consume,
	}
}

var consumerNames = []string{"frame", "cursor", "reader"}

func TestATransactionalAppThatReceivesInASystemLosesNothing(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		till, failing := r.g.Spawn(Position{}), false
		system := schedule.Update.System
		plugin := schedule.Plugin{Name: "shop", Systems: []schedule.System{
			system("receive", func(s *schedule.Setup) schedule.Func {
				s.TakeGroup()
				return func(schedule.Time) error { r.server.Receive(); return nil }
			}),
			system("count", func(s *schedule.Setup) schedule.Func {
				orders, joins := schedule.NewReader[netsync.From[Order]](s), schedule.NewReader[netsync.Joined](s)
				counts := group.KeyOf[Position](s.Group)
				return func(schedule.Time) error {
					counts.Mut(till).X += float64(len(orders.Consume()))
					counts.Mut(till).Y += float64(len(joins.Consume()))
					if failing = !failing; failing {
						return errFailed
					}
					return nil
				}
			}),
		}}
		app, err := schedule.New(r.g, schedule.Config{Transactional: true, OnError: func(*schedule.Error) error { return nil }}, plugin)
		require.NoError(r, err)
		p := r.add(newGroup(), netsync.ClientConfig{})
		for n := range 20 {
			if n < 10 {
				events.Send(p.g, Order{N: n})
			}
			p.frame()
			pass(tick)
			require.NoError(r, app.RunTick())
			require.NoError(r, app.RunTick())
			require.NoError(r, r.server.Update())
		}
		assert.Equal(r, Position{X: 10, Y: 1}, get[Position](r, r.g, till))
	})
}

func TestUpdatesInFailedTicksLoseAndDoubleNothingOnEitherEnd(t *testing.T) {
	for _, way := range consumerNames {
		t.Run(way, func(t *testing.T) {
			run(t, badLink(1), netsync.ServerConfig{}, func(r *rig) {
				p := r.add(newGroup(), netsync.ClientConfig{})
				orders, joins := consumers[netsync.From[Order]](r.g)[way], consumers[netsync.Joined](r.g)[way]
				alerts, connects := consumers[Alert](p.g)[way], consumers[netsync.Connected](p.g)[way]
				var asked, answered []int
				joined, connected := 0, 0
				for n := range 120 {
					if n < 40 && n%2 == 0 {
						events.Send(p.g, Order{N: n}) // before the transaction, where the odd ones are within
					}
					failOnce(r, p.g, func(kept bool) {
						if n < 40 && n%2 == 1 {
							events.Send(p.g, Order{N: n})
						}
						for _, a := range alerts() {
							require.Equal(r, a.N, get[Health](r, p.g, a.At).HP)
							if kept {
								answered = append(answered, a.N)
							}
						}
						if count := len(connects()); kept {
							connected += count
						}
						require.NoError(r, p.Update())
						p.g.Step()
					})
					pass(tick)
					failOnce(r, r.g, func(kept bool) {
						for _, order := range orders() {
							netsync.Broadcast(r.g, Alert{N: order.Event.N, At: r.g.Spawn(Health{HP: order.Event.N})})
							if kept {
								asked = append(asked, order.Event.N)
							}
						}
						if count := len(joins()); kept {
							joined += count
						}
						require.NoError(r, r.server.Update())
						r.g.Step()
					})
				}
				require.Len(r, asked, 40)
				assert.IsIncreasing(r, asked)
				assert.Equal(r, asked, answered)
				assert.Equal(r, []int{1, 1, 1}, []int{joined, connected, p.Stats().Connections})
				assert.NoError(r, delta.Compare(r.g, p.g))
			})
		})
	}
}

func TestAKickInAFailedTickIsUndone(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		p := r.join()
		require.Error(r, snapshot.Transact(r.g, func() error { r.server.Kick(p.ID(), "no"); return errFailed }))
		r.ticks(5)
		assert.Empty(r, r.left)
	})
}

// A tick is: act, Update, Step. The jump comes after each of those in turn, and after the next act.
func TestAServerActsOnceOnWhatArrivedWhereverALoadOrRestoreFalls(t *testing.T) {
	for name, jump := range jumps {
		for _, way := range consumerNames {
			for place := range 6 {
				t.Run(fmt.Sprint(name, " ", way, " ", place), func(t *testing.T) {
					run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
						orders := consumers[netsync.From[Order]](r.g)[way]
						joins, leaves := consumers[netsync.Joined](r.g)[way], consumers[netsync.Left](r.g)[way]
						back := jump(r, r.g)
						p := r.add(newGroup(), netsync.ClientConfig{})
						events.Send(p.g, Order{N: 1})
						for range 2 {
							p.frame()
							pass(tick)
						}
						require.NoError(r, p.Close())
						var counts [3]int
						steps := []func(){
							func() {
								counts[0], counts[1], counts[2] = counts[0]+len(joins()), counts[1]+len(orders()), counts[2]+len(leaves())
							},
							func() { require.NoError(r, r.server.Update()) },
							r.g.Step,
						}
						for i := range 15 {
							steps[i%3]()
							if i == place {
								back()
								back()
							}
						}
						assert.Equal(r, [3]int{1, 1, 1}, counts)
					})
				})
			}
		}
	}
}

func TestAClientActsOnceOnWhatArrivedAroundItsOwnLoadOrRestore(t *testing.T) {
	for name, jump := range jumps {
		t.Run(name, func(t *testing.T) {
			run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
				p := r.join()
				back := jump(r, p.g)
				netsync.Broadcast(r.g, Alert{N: 1})
				r.serverTick()
				pass(tick)
				require.NoError(r, p.Update())
				netsync.Broadcast(r.g, Alert{N: 2}) // it arrives, and has yet to be sent on the group
				r.serverTick()
				pass(tick)
				back()
				r.ticks(20)
				assert.Equal(r, []Alert{{N: 1}, {N: 2}}, p.alerts)
				r.settle()
			})
		})
	}
}

func TestALoadLeavesAnEventForTheReadersThatHaveYetToGetIt(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		sword, p := r.g.Spawn(Health{}), r.join()
		early, late := events.NewReader[netsync.From[Order]](r.g), events.NewReader[netsync.From[Order]](r.g)
		events.Send(p.g, Order{N: 1, At: sword})
		events.Send(p.g, Order{N: 2})
		p.frame()
		pass(tick)
		r.server.Receive()
		require.Len(r, early.Consume(), 2)
		jumps["load"](r, r.g)()
		assert.Empty(r, early.Consume())
		assert.Equal(r, []netsync.From[Order]{{Client: p.ID(), Event: Order{N: 2}}}, late.Consume())
		assert.EqualValues(r, 1, late.Missed())
	})
}

func TestAnOrderForAStickDoesNotSellTheCrownOfANewServer(t *testing.T) {
	run(t, &netsync.Link{Delay: 10 * time.Millisecond}, netsync.ServerConfig{}, func(r *rig) {
		stick, p := r.g.Spawn(Note{"stick"}), r.join()
		require.NoError(r, r.server.Close())
		p.frame()
		events.Send(p.g, Order{Text: "sell", At: stick})
		events.Send(p.g, Order{Text: "hello"})
		p.frame()
		r.start(newGroup(), netsync.ServerConfig{})
		crown := r.g.Spawn(Note{"crown"})
		require.Equal(r, stick, crown)
		r.until(func() bool { return p.ID() != 0 })
		events.Send(p.g, Order{Text: "wear", At: crown})
		r.ticks(5)
		require.Len(r, r.orders, 2)
		assert.Equal(r, []string{"hello", "wear"}, []string{r.orders[0].Event.Text, r.orders[1].Event.Text})
		assert.Equal(r, 1, p.Stats().EventsDropped)
	})
}

func TestAnOrderThatWaitedForTheSameServerKeepsItsHandle(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		stick, p := r.g.Spawn(Note{"stick"}), r.join()
		r.link.Cut()
		pass(tick)
		p.frame()
		events.Send(p.g, Order{At: stick})
		r.until(func() bool { return len(r.orders) == 1 })
	})
}

// The jump comes when the order is unsent, on its way, in the inbox or in the channel.
func TestAnOrderIsDroppedWhereverItIsWhenItsHandleGoesToAStranger(t *testing.T) {
	for name, jump := range jumps {
		for place := range 5 {
			t.Run(fmt.Sprint(name, " ", place), func(t *testing.T) {
				run(t, &netsync.Link{Delay: tick / 4}, netsync.ServerConfig{}, func(r *rig) {
					p := r.join()
					back := jump(r, r.g)
					stick := r.g.Spawn(Note{"stick"})
					r.settle()
					events.Send(p.g, Order{At: stick})
					events.Send(p.g, Order{N: 1})
					steps := []func(){func() {}, p.frame, func() { pass(tick) }, r.server.Receive, r.g.Step}
					for _, step := range steps[:place+1] {
						step()
					}
					reader := events.NewReader[netsync.From[Order]](r.g)
					back()
					crown := r.g.Spawn(Note{"crown"})
					require.Equal(r, stick, crown)
					for range 5 {
						require.NoError(r, r.server.Update())
						pass(tick)
						p.frame()
					}
					events.Send(p.g, Order{N: 2, At: crown})
					p.frame()
					pass(tick)
					r.server.Receive()
					want := []netsync.From[Order]{{Client: p.ID(), Event: Order{N: 1}}, {Client: p.ID(), Event: Order{N: 2, At: crown}}}
					assert.Equal(r, want, reader.Consume())
					assert.Equal(r, 1, r.server.EventsDropped()+p.Stats().EventsDropped)
				})
			})
		}
	}
}

// The load comes when the alert is unsent, on its way, or waiting for a reader on the client.
func TestAnAlertIsDroppedWhereverItIsWhenTheServerLoads(t *testing.T) {
	for place := range 3 {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			p := r.join()
			reader, back := events.NewReader[Alert](p.g), jumps["load"](r, r.g)
			stick := r.g.Spawn(Note{"stick"})
			netsync.Broadcast(r.g, Alert{At: stick})
			netsync.Broadcast(r.g, Alert{N: 1})
			steps := []func(){func() {}, r.serverTick, func() { pass(tick); require.NoError(r, p.Update()) }}
			for _, step := range steps[:place+1] {
				step()
			}
			back()
			require.Equal(r, stick, r.g.Spawn(Note{"crown"}))
			for range 3 {
				r.serverTick()
				pass(tick)
			}
			require.NoError(r, p.Update())
			require.Equal(r, "crown", get[Note](r, p.g, stick).Text)
			assert.Equal(r, []Alert{{N: 1}}, reader.Consume())
			assert.Equal(r, 1, r.server.EventsDropped()+p.Stats().EventsDropped)
		})
	}
}

func TestAClientsOwnEventsWithHandlesGoWithTheEpoch(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		stick, p := r.g.Spawn(Note{"stick"}), r.join()
		targets, labels := events.NewReader[Target](p.g), events.NewReader[Label](p.g)
		events.Send(p.g, Target{Of: stick})
		events.Send(p.g, Label{"menu"})
		jumps["load"](r, r.g)()
		r.ticks(3)
		assert.Empty(r, targets.Consume())
		assert.EqualValues(r, 1, targets.Missed())
		assert.Len(r, labels.Consume(), 1)
	})
}

func TestAKickedClientGetsTheEventsAndTheStateOfATickThatIsKept(t *testing.T) {
	for _, lossy := range []bool{false, true} {
		run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
			e, p := r.g.Spawn(Health{}), r.joinOver(lossy)
			netsync.SendTo(r.g, p.ID(), Alert{Text: "your score"})
			r.server.Kick(p.ID(), "game over")
			failOnce(r, r.g, func(kept bool) {
				if !kept {
					group.Set(r.g, e, Health{HP: -1})
				}
				require.NoError(r, r.server.Update())
			})
			r.until(func() bool { return p.err != nil })
			assert.ErrorIs(r, p.err, netsync.ErrKicked)
			assert.Equal(r, []Alert{{Text: "your score"}}, p.alerts)
			assert.Equal(r, Health{}, get[Health](r, p.g, e))
		})
	}
}

func TestCloseWithinATransactionSendsTheLastEvents(t *testing.T) {
	run(t, &netsync.Link{}, netsync.ServerConfig{}, func(r *rig) {
		leaver, stayer := r.join(), r.join()
		r.settle()
		require.NoError(r, snapshot.Transact(leaver.g, func() error {
			events.Send(leaver.g, Order{N: 1})
			return leaver.Close()
		}))
		r.until(func() bool { return len(r.left) == 1 })
		assert.Len(r, r.orders, 1)

		require.NoError(r, snapshot.Transact(r.g, func() error {
			netsync.Broadcast(r.g, Alert{Text: "bye"})
			return r.server.Close()
		}))
		stayer.frame()
		assert.Equal(r, []Alert{{Text: "bye"}}, stayer.alerts)
	})
}
