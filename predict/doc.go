// Package predict is netcode for action games: an input for each tick, prediction
// on the client, and lag compensation on the server. It runs on package netsync,
// under package schedule.
//
// From task to function:
//
//   - Write the rules that both ends run: [Game], [Tick], [Owner], [Emit].
//   - Serve them, with or without a player on the same machine: [NewServer].
//   - Play them: [NewClient].
//   - Draw: [Draw].
//   - Judge a shot by what its client saw: [Remember].
//
// docs/prediction.md is the guide.
package predict
