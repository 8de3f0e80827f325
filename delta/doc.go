// Package delta sends what changed in a group to replicas of it. It does no I/O.
//
//	what changed since a cursor      NewSource, Source.Since, Source.AppendSince
//	follow a source                  NewReplica, Replica.Apply, Replica.Cursor
//	serve many clients               Source.Capture once a tick, then View.Encode for each
//	choose what a client sees        NewView, View.Show, View.Hide, SetAccess
//	limit a client's bytes           NewBudget
//	send differences, in format 2    Cursor.WithFormat
//	see where the bytes go           Source.Usage
//	send floats in fewer bytes       member.Quantize
//	check two programs' types        Schema, CheckSchema
//	check a replica                  Compare, View.Compare
//	go on from a snapshot            StartAt, snapshot.WithCursor
//
// A delta from cursor A to cursor B holds the present value, or absence, of all
// that differed between any two neighbouring cursors on the way. It therefore
// applies to a replica that stands anywhere from A up to B. A sender always
// encodes from the last cursor that was acknowledged and never sends anything
// twice: deltas may be lost, repeated and reordered.
package delta
