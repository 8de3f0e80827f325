//go:build !js

package web

import (
	"net/http"
	"time"

	"github.com/orrery/orrery/examples/arena/battle"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/ws"
	"github.com/orrery/orrery/schedule"
)

// Host is the server that pages connect to. It exists once its plugin is in an app.
type Host struct{ *netsync.Server }

// Plugin returns the plugin that accepts clients at /sync, sends them the battle
// and takes their orders.
func (h *Host) Plugin(mux *http.ServeMux) schedule.Plugin {
	send := func(s *schedule.Setup) schedule.Func {
		h.Server = netsync.NewServer(s.TakeGroup(), netsync.ServerConfig{
			Events: Events, AdmitOlder: true, // such as a client that knows only orders
			// A browser may stall a tab for a long time.
			Timeout: time.Minute, HandshakeTimeout: time.Minute,
		})
		mux.Handle("/sync", ws.Handler(h.Server))
		return func(schedule.Time) error { return h.Update() }
	}
	hangUp := func(*group.Group, schedule.Time) error { return h.Close() }
	return schedule.Plugin{
		Name:  "host",
		Needs: []string{"movement"},
		Systems: []schedule.System{
			schedule.PreUpdate.System("take orders", takeOrders).Before("obey"),
			schedule.FrameEnd.System("tell the clock", tellTheClock).Before("send"),
			schedule.FrameEnd.System("send", send), // each frame, so that clients stay while the battle is paused
			schedule.Shutdown.System("hang up", schedule.Exclusive(hangUp)),
		},
	}
}

func takeOrders(s *schedule.Setup) schedule.Func {
	received := schedule.NewReader[netsync.From[battle.Order]](s)
	orders := schedule.NewWriter[battle.Order](s)
	return func(schedule.Time) error {
		for _, from := range received.Consume() {
			orders.Send(from.Event)
		}
		return nil
	}
}

func tellTheClock(s *schedule.Setup) schedule.Func {
	joined := schedule.NewReader[netsync.Joined](s)
	app, g := s.App(), s.TakeGroup()
	var told Clock
	return func(schedule.Time) error {
		now, newcomers := Clock{app.Paused()}, joined.Consume()
		if now != told || now.Paused && len(newcomers) > 0 {
			told = now
			netsync.Broadcast(g, now)
		}
		return nil
	}
}
