// Package manual has no code. Its tests keep the README and docs/ true: their
// programs run, their excerpts are real code, and their links lead somewhere.
package manual
