package inspect

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"

	"github.com/orrery/orrery/delta"
)

// ClientSource reports on connected clients, as the Server of netsync or of predict
// does. S is a struct, and each of its fields is a column in the page.
type ClientSource[S any] interface {
	Stats() []S
}

// Clients shows the clients of a server. The source is asked between ticks. If it
// has the method ClientUsage, as those servers do, each client's bytes are shown by component.
func Clients[S any](source ClientSource[S]) Option {
	return Option{func(s *settings) {
		if meter, ok := source.(interface{ ClientUsage() [][]delta.Usage }); ok {
			s.usage = meter.ClientUsage
		}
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
	Usage   [][]usageInfo     `json:"usage,omitempty"` // for each client
}

type usageInfo struct {
	Name  string `json:"name"`
	Bytes int64  `json:"bytes"`
}

// byName adds up the fields of each component, and puts the most bytes first.
func byName(usage []delta.Usage) []usageInfo {
	infos := []usageInfo{}
	places := map[string]int{}
	for _, u := range usage {
		if _, known := places[u.Name]; !known {
			places[u.Name], infos = len(infos), append(infos, usageInfo{Name: u.Name})
		}
		infos[places[u.Name]].Bytes += u.Bytes
	}
	slices.SortStableFunc(infos, func(a, b usageInfo) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return infos
}

func (l *live) listClients(*request) (any, error) {
	if l.clients == nil {
		return nil, refuse(http.StatusNotFound, "the game reports no clients; it can with inspect.Clients")
	}
	reply := clientsReply{Tick: l.group.Tick, Clients: []json.RawMessage{}}
	for _, client := range l.clients() {
		reply.Clients = append(reply.Clients, client.JSON)
	}
	if l.usage != nil {
		for _, usage := range l.usage() {
			reply.Usage = append(reply.Usage, byName(usage))
		}
	}
	return reply, nil
}
