package netsync_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

func TestEventsThatSystemsWriteArriveInTheOrderSent(t *testing.T) {
	protocol := append([]netsync.Event{netsync.FromServer[Note]("note")}, declared...)
	// A system sends one event for each letter: through a writer for a small one, and directly for a capital.
	sender := func(name, letters string, wholeGroup bool) schedule.System {
		return schedule.Update.System(name, func(s *schedule.Setup) schedule.Func {
			alerts, notes := schedule.NewWriter[netsync.To[Alert]](s), schedule.NewWriter[netsync.To[Note]](s)
			if wholeGroup {
				s.TakeGroup()
			}
			return func(schedule.Time) error {
				for i, letter := range letters {
					switch text := fmt.Sprint(name, i); letter {
					case 'a':
						alerts.Send(netsync.To[Alert]{Client: netsync.Everyone, Event: Alert{Text: text}})
					case 'n':
						notes.Send(netsync.To[Note]{Client: netsync.Everyone, Event: Note{text}})
					case 'N':
						netsync.Broadcast(s.Group, Note{text})
					}
				}
				return nil
			}
		})
	}
	snoop := schedule.Update.System("snoop", func(s *schedule.Setup) schedule.Func {
		notes := schedule.NewReader[netsync.To[Note]](s)
		return func(schedule.Time) error {
			notes.Consume() // which moves the notes into their channel ahead of the alerts
			return nil
		}
	})
	run(t, &netsync.Link{}, netsync.ServerConfig{Events: protocol}, func(r *rig) {
		app, err := schedule.New(r.g, schedule.Config{Workers: 2}, schedule.Plugin{Name: "game", Systems: []schedule.System{
			sender("a", "nana", false), sender("b", "an", false), snoop, sender("c", "na", false), sender("d", "aNnN", true), sender("e", "Na", true),
		}})
		require.NoError(r, err)
		defer app.Close()
		p := r.joinWith(protocol)
		arrivals := events.NewReader[netsync.Received](p.g)
		require.NoError(r, app.RunTick())
		require.NoError(r, app.RunTick())
		r.ticks(2)
		got := ""
		for _, arrival := range arrivals.Consume() {
			switch event := arrival.Event.(type) {
			case Alert:
				got += event.Text
			case Note:
				got += event.Text
			}
		}
		const eachTick = "a0a1a2a3b0b1c0c1d0d1d2d3e0e1"
		assert.Equal(r, eachTick+eachTick, got)
	})
}
