// Package level reads and writes entities as text that people type and git merges.
// Entities and references go by name, values at their default are left out, and an
// entity can be an instance of another file.
//
//	text to documents      library.go, document.go
//	documents to drafts    expand.go, which unfolds the instances
//	drafts to a prefab     build.go, with read.go for each value
//	a group to text        naming.go, describe.go, with write.go for each value
package level
