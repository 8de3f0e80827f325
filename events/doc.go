// Package events passes typed messages between the parts of a game.
//
// A group and each member world is a [Host] with one channel for each type. An
// event lives for two frames: the group's Step drops those sent before the
// previous Step.
//
//   - Send one: [Send].
//   - See what is there: [Read] for both frames, [Frame] for the last.
//   - Handle each once: [Consume] with a [Cursor] of your own, or a [Reader],
//     which also works at any rate and across rollbacks.
//   - Look ahead, count, drop: [Peek], [Sequence], [Clear].
//
// A returned slice belongs to the channel: read it, and not after the next
// Step or Clear. Sending while ranging over it is safe.
//
// A load clears the channels, and a replica's new epoch those whose type can hold a
// handle. Package netsync has its own rule for the events that cross the network.
//
// A channel holds at most the group's event limit. Past it the oldest event
// goes, and whoever had yet to consume it sees that in Missed.
package events
