// Package together holds one test. It takes every way of putting state into a group past every kind
// of reader, and compares what each reader saw with the table in docs/together.md.
//
// A new way is an entry in ways_test.go and a row on that page. A new reader is an entry in
// readers_test.go and a column.
package together
