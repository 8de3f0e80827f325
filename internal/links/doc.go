// Package links keeps relations: components that hold the handle of a target.
//
// The components are the whole truth, so files, deltas and checkpoints know nothing of
// this package. All that it holds is derived from them and can be dropped at any time.
//
//	relation.go   the relations of a group
//	index.go      from a target to its sources; roster.go has the list, cursor.go the walk
//	edit.go       linking and unlinking; draft.go makes several writes one operation
//	deaths.go     what a target's death does to its links
//	mend.go       holding direct writes to the rules
//	cycles.go     finding cycles; check.go looks for them in a batch
//	tree.go       children in the order of a rank; ranks.go chooses it
package links
