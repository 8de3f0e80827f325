// Package relation links entities to each other, and keeps children in order.
//
// A relation is an ordinary component that holds the handle of its target. So it is
// saved, sent, rolled back and cloned like any other, and a target never splits a table.
//
//   - Declare one: [Define], with its [Rules].
//   - Link, unlink, and ask for targets and sources: [One] and [Many] give its [Relation].
//   - Keep children in order: [DefineTree] and [TreeOf].
package relation
