package snapshot

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/rollback"
	"github.com/orrery/orrery/internal/store"
)

// Transact calls change, and undoes all that it did to g if it returns an error
// or panics: values, rows, tags, resources, events, log entries, handles and the
// tick, local and transient ones too. It returns that error, or lets the panic
// go on. Transactions nest, and need the group to themselves.
//
// Queries, indexes, watchers and delta sources see the undoing as ordinary
// changes, and what watchers do to the group in answer is dropped. Types,
// members and tags that change created stay, empty. What a function, channel,
// interface or pointer to more than plain data leads to is not copied, and so
// not undone.
//
// Each call copies the whole group into memory that the next call reuses and
// Group.Compact gives back. If a value's own marshaler fails to copy it,
// Transact returns [ErrValue] and does not call change.
func Transact(g *group.Group, change func() error) error {
	record := store.Open(g)
	record.RefuseInWatcher("snapshot", "begin a transaction")
	if err := rollback.Begin(record); err != nil {
		return explainCopying(err)
	}
	end := rollback.Undo
	defer func() { end(record) }()
	err := change()
	if err == nil {
		end = rollback.Commit
	}
	return err
}
