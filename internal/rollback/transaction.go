package rollback

import (
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// transactions is the open transactions of one group, and the memory that they reuse.
type transactions struct {
	restorer *Restorer
	images   []*Image          // one for each level of nesting
	marks    []int             // for each open level, how many of waiting came before it
	waiting  []func(kept bool) // for the outcome
}

func transactionsOf(g *store.Group) *transactions {
	t, fresh := store.Attached[transactions](g)
	if fresh {
		t.restorer = NewRestorer(g)
		store.AddCache(g, t, func(t *transactions) {
			clear(t.images[len(t.marks):])
			t.images = t.images[:len(t.marks)]
		})
	}
	return t
}

// Begin opens a transaction, which [Commit] or [Undo] must end. Transactions nest.
func Begin(g *store.Group) error {
	t := transactionsOf(g)
	if len(t.marks) == len(t.images) {
		t.images = append(t.images, &Image{everything: true})
	}
	if err := t.images[len(t.marks)].Take(g); err != nil {
		return err
	}
	t.marks = append(t.marks, len(t.waiting))
	return nil
}

// Commit keeps what the innermost transaction did.
func Commit(g *store.Group) {
	t := transactionsOf(g)
	t.marks = t.marks[:len(t.marks)-1]
	if len(t.marks) > 0 {
		return
	}
	calls := t.waiting
	t.waiting = nil
	for _, call := range calls {
		call(true)
	}
}

// Undo puts the group back to where the innermost transaction began.
func Undo(g *store.Group) {
	t := transactionsOf(g)
	level := len(t.marks) - 1
	calls := slices.Clone(t.waiting[t.marks[level]:])
	clear(t.waiting[t.marks[level]:])
	t.waiting, t.marks = t.waiting[:t.marks[level]], t.marks[:level]
	defer func() { // also if a watcher panics
		for _, call := range slices.Backward(calls) {
			call(false)
		}
	}()
	t.restorer.Restore(t.images[level], t.images[level])
}

// AfterTransaction calls back with true once every open transaction has been kept,
// which is at once if there is none. It calls back with false, the latest call first,
// once one of them has been undone. It needs the group to itself.
func AfterTransaction(g *store.Group, call func(kept bool)) {
	if t := transactionsOf(g); len(t.marks) > 0 {
		t.waiting = append(t.waiting, call)
	} else {
		call(true)
	}
}

// OnceKept is AfterTransaction for a function that is not called if the transaction is undone.
func OnceKept(g *store.Group, call func()) {
	AfterTransaction(g, func(kept bool) {
		if kept {
			call()
		}
	})
}
