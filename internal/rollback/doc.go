// Package rollback copies a group in memory and puts it back, for checkpoints and
// transactions.
//
// It is the one package besides group that changes who is alive, where rows are,
// the tags and the tick. A batch would have to list what differs; the engine finds
// that by comparing memory, and overwrites whole tables where it can. It does so
// only inside store.GroupOps.Rewind.
package rollback
