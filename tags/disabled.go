package tags

import "github.com/orrery/orrery/internal/store"

// Disabled returns the tag of the entities that queries skip, unless they have the
// filter join.IncludeDisabled or name this tag. It is saved and sent like any other.
// Creating it needs the group to itself.
func Disabled(h Host) *Set { return Named(h, store.DisabledTag) }
