// Package journal keeps a world in storage as it runs, and recovers it after a crash.
// On the scheduler, use schedule.Journal.
//
//	the game's goroutine   Commit encodes what changed and queues it      journal.go
//	the writer             appends what is queued, and says it is durable    writer.go
//	the folder             replays a full log into the next snapshot      fold.go
//
// Recovery is one more fold, of the newest snapshot and the logs after it.
package journal
