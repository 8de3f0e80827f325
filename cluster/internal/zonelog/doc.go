// Package zonelog keeps the journal of one zone in JetStream: its log in a stream, and
// its snapshots in an object store.
//
//	record.go     what one message of the stream holds
//	log.go        finding the stream, and reading it
//	create.go     making the stream and the object store of a new zone
//	snapshots.go  the object store
//	follower.go   playing the stream from the newest snapshot on
//	writer.go     claiming the stream, and appending to it
//	storage.go    the writer as a journal.Storage
//
// The stream is also the lease and the fence. Every record is published on the condition
// that it follows the last one its writer knows of. So a claim succeeds only for a standby
// that has played everything, and after a claim the earlier owner can append nothing.
package zonelog
