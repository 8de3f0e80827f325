// Package footprint holds the test that a small program stays small.
package footprint
