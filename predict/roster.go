package predict

import (
	"cmp"
	"slices"
	"time"

	"github.com/orrery/orrery/netsync"
)

// longestSilence is how long a player for whom no Joined came is kept without a message.
// A restore can bring back a message of one who has left.
const longestSilence = 10 * time.Second

// Stats describes each player, the host too, in the order in which they joined.
func (s *Server[I]) Stats() []PlayerStats {
	if s.net == nil {
		return nil
	}
	connections := map[netsync.ClientID]netsync.ConnectionStats{}
	for _, connection := range s.net.Stats() {
		connections[connection.Client] = connection
	}
	stats := make([]PlayerStats, len(s.order))
	for i, client := range s.order {
		p := s.players[client]
		stats[i] = PlayerStats{ConnectionStats: connections[client], InputStats: p.stats, Corrections: int(p.corrections)}
		stats[i].Client, stats[i].Name = client, cmp.Or(p.name, connections[client].Name)
	}
	return stats
}

// player returns a client's record, which its first message makes. No Joined comes
// for the players that a server takes over from another.
func (s *Server[I]) player(client netsync.ClientID) *player[I] {
	if s.players[client] == nil {
		s.players[client] = &player[I]{tape: newTape(s.game, s.step)}
		at, _ := slices.BinarySearch(s.order, client)
		s.order = slices.Insert(s.order, at, client)
	}
	return s.players[client]
}

func (s *Server[I]) forget(client netsync.ClientID) {
	if at, found := slices.BinarySearch(s.order, client); found {
		s.order = slices.Delete(s.order, at, at+1)
	}
	delete(s.players, client)
	delete(s.sights, client)
	delete(s.required.clients, client)
}

func (s *Server[I]) join(client uint64, name string) {
	p := s.player(netsync.ClientID(client))
	p.name, p.joined = name, true
}

// forgetTheSilent is called once a frame, with the length of that.
func (s *Server[I]) forgetTheSilent(frame time.Duration) {
	for client, p := range s.players {
		p.silence += frame
		if !p.joined && p.silence > longestSilence {
			s.forget(client)
		}
	}
}
