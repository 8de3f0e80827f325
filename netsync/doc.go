// Package netsync keeps the groups of many clients equal to a server's, over a
// network, and carries events both ways.
//
//   - Serve a group: [NewServer], then [Server.Update] once a tick.
//   - Follow a server: [NewClient], then [Client.Update] once a frame.
//   - Choose a transport: packages ws and quic, a [Link] for tests, or a [Conn] of your own.
//   - Declare events: [FromClient], [FromServer]. Send them: events.Send on a
//     client, [SendTo] and [Broadcast] on the server. Read a client's as a [From].
//   - Send input that is soon out of date: [Event.Unreliable]. Read all types in order: [Received].
//   - Play on the server's own machine: [Server.AddHost].
//   - Learn who comes and goes: the events [Joined] and [Left], and on a client
//     [Connected] and [Disconnected].
//   - Serve an earlier build: [ServerConfig].AdmitOlder.
//   - Control access: [ServerConfig].Authenticate, [Server.Kick].
//   - Choose what a client sees: [Server.View], [Server.SetView], [NewInterest].
//   - Limit its bytes: [ServerConfig].Budget and Priority.
//   - Draw smoothly: [NewTimeline], [Interpolate].
//   - Measure: [Server.Stats], [Server.Usage], [Client.Stats].
//
// The group is touched only within the methods of a Server or Client, which
// belong to the game loop; the exceptions are [Server.Serve] and [Server.Config]. None but Close
// waits for the network. A client cannot write the server's state.
package netsync
