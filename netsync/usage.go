package netsync

import (
	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/store"
)

// ClientUsage is [Server.Usage] for each client, in the order of [Server.Stats]. A
// client is counted from the first call that finds it, so its first list is empty.
func (s *Server) ClientUsage() [][]delta.Usage {
	usage := make([][]delta.Usage, len(s.peers))
	for i, p := range s.peers {
		if p.meter == nil {
			p.meter = new(deltafile.Meter)
		}
		usage[i] = store.Open(s.source).Usage(p.meter)
	}
	return usage
}
