// Package layering holds the test that imports point down the table of
// packages, and that the lower ones depend on next to nothing.
package layering
