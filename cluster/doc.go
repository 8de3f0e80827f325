// Package cluster runs a game on many machines, on NATS JetStream.
//
//   - Connect: [Dial] and [New]. Package embedded starts a server where there is none.
//   - Keep one world alive through the death of any process: [Cluster.NewZone].
//   - Hold players' connections apart from the zones: [Cluster.NewGateway].
//   - Hand an entity and its player to another zone: [Move].
//   - Watch it: [Cluster.Handler], [Cluster.Zones] and [Cluster.Fetch].
//
// docs/cluster.md has the guarantees, and the settings of NATS that they rest on.
package cluster
