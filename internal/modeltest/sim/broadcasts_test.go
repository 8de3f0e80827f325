package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/schedule"
)

// What a tick broadcasts reaches every client whose connection holds. What an undone tick broadcast reaches none.
type bulletin struct{ Serial int }

func init() { register(broadcasts) }

func broadcasts(s *sim) {
	serial, stands, owed := 0, map[int]bool{}, map[*peer]map[int]bool{}
	s.configure = append(s.configure, func(server *netsync.ServerConfig, client *netsync.ClientConfig) {
		event := netsync.FromServer[bulletin]("bulletin")
		server.Events, client.Events = append(server.Events, event), append(client.Events, event)
	})
	s.connecting = append(s.connecting, func(p *peer) { owed[p] = map[int]bool{} })
	s.broken = append(s.broken, func(p *peer) { clear(owed[p]) })
	s.jumped = append(s.jumped, func(how jump) {
		for _, bulletins := range owed {
			if how == restarted { // what a zone had yet to give its gateway is not stored
				clear(bulletins)
			}
		}
	})

	read := func(n *node, setup *schedule.Setup) schedule.Func {
		setup.TakeGroup()
		reader := schedule.NewReader[bulletin](setup)
		return func(schedule.Time) error {
			for _, b := range reader.Consume() {
				if !stands[b.Serial] {
					s.failf("%s read bulletin %d, which was undone", n.name, b.Serial)
				}
				delete(owed[s.network.peerOf(n)], b.Serial)
			}
			return nil
		}
	}
	s.plugins = append(s.plugins, func(n *node) schedule.Plugin {
		return schedule.Plugin{Name: "broadcasts", Systems: []schedule.System{
			schedule.Update.System("read bulletins", func(setup *schedule.Setup) schedule.Func { return read(n, setup) }),
			onServer(n, schedule.Update, "broadcast", func() {
				if !s.calm {
					serial++
					netsync.Broadcast(n.Group, bulletin{serial})
				}
			}),
		}}
	})
	s.afterTick = append(s.afterTick, func(committed bool) {
		if s.calm || !committed {
			return
		}
		stands[serial] = true
		for _, p := range s.network.peers {
			if p.frame > p.cutAt {
				owed[p][serial] = true
			}
		}
	})
	s.settled = append(s.settled, func() error {
		for _, p := range s.network.peers {
			if len(owed[p]) > 0 {
				return fmt.Errorf("%s never read the bulletins %v", p.name, slices.Sorted(maps.Keys(owed[p])))
			}
		}
		return nil
	})
}
