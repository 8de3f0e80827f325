package predict

import (
	"maps"
	"slices"

	"github.com/orrery/orrery/netsync"
)

// onGateway is a netseam.Predictor. A gateway has the budgets and runs no system, so
// this tells them what the clients predict.
type onGateway struct {
	required *required
	net      *netsync.Server
}

func (g onGateway) Heard(client uint64, event any) {
	if m, isMark := event.(mark); isMark {
		g.required.mark(netsync.ClientID(client), m)
	}
}

func (g onGateway) BeforeStates(clients []uint64) {
	present := make([]netsync.ClientID, len(clients))
	for i, client := range clients {
		present[i] = netsync.ClientID(client)
	}
	maps.DeleteFunc(g.required.clients, func(client netsync.ClientID, _ *predicted) bool {
		_, stays := slices.BinarySearch(present, client)
		return !stays
	})
	g.required.submit(g.net, present)
}
