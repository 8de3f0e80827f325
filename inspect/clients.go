package inspect

import (
	"encoding/json"
	"net/http"
	"reflect"
)

// ClientSource reports on connected clients, as a netsync.Server does. S is a
// struct, and each of its fields is a column in the page.
type ClientSource[S any] interface {
	Stats() []S
}

// Clients shows the clients of a server. The source is asked between ticks.
func Clients[S any](source ClientSource[S]) Option {
	return Option{func(s *settings) {
		s.clients = func() (clients []value) {
			stats := source.Stats()
			for i := range stats {
				clients = append(clients, preview(reflect.ValueOf(&stats[i]).Elem(), briefly))
			}
			return clients
		}
	}}
}

type clientsReply struct {
	Tick    uint64            `json:"tick"`
	Clients []json.RawMessage `json:"clients"`
}

func (l *live) listClients(*request) (any, error) {
	if l.clients == nil {
		return nil, refuse(http.StatusNotFound, "the game reports no clients; it can with inspect.Clients")
	}
	reply := clientsReply{Tick: l.group.Tick, Clients: []json.RawMessage{}}
	for _, client := range l.clients() {
		reply.Clients = append(reply.Clients, client.JSON)
	}
	return reply, nil
}
