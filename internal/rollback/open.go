package rollback

import "github.com/orrery/orrery/internal/store"

// InTransaction reports whether a transaction is open. It needs the group to itself.
func InTransaction(g *store.Group) bool { return len(transactionsOf(g).marks) > 0 }
