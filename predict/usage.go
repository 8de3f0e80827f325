package predict

import (
	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/netsync"
)

// ClientUsage is netsync.Server.ClientUsage, in the order of [Server.Stats]. The host's list is empty.
func (s *Server[I]) ClientUsage() [][]delta.Usage {
	if s.net == nil {
		return nil
	}
	byClient, connections := map[netsync.ClientID][]delta.Usage{}, s.net.Stats()
	for i, usage := range s.net.ClientUsage() {
		byClient[connections[i].Client] = usage
	}
	usage := make([][]delta.Usage, len(s.order))
	for i, client := range s.order {
		usage[i] = byClient[client]
	}
	return usage
}
