package tags

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/store"
)

// Host is a group, or a type that embeds one.
type Host interface{ store.Opener[store.Group] }

// Of returns the tag whose marker type is T. Creating it needs the group to itself.
func Of[T any](h Host) *Set {
	g, marker := store.Open(h), reflect.TypeFor[T]()
	if t := g.TagsByType.Get(marker); t != nil {
		return setOf(t)
	}
	d := store.Undeclared(store.AsTag, marker)
	t := g.TagNamed(d.Name)
	switch {
	case t == nil:
		t = g.NewTag(d)
	case t.Type == nil: // it arrived by name, in a save or a delta
		t.Define(d)
	default:
		panic(fmt.Sprintf("tags: two marker types go by the name %q; name one with member.DefineTag", d.Name))
	}
	return setOf(t)
}

// Named returns the tag with that name. Creating it needs the group to itself.
func Named(h Host, name string) *Set {
	if s := FindNamed(h, name); s != nil {
		return s
	}
	if name == "" || !utf8.ValidString(name) {
		panic(fmt.Sprintf("tags: %q is no name for a tag; use valid UTF-8 that is not empty", name))
	}
	return setOf(store.Open(h).NewTag(&store.Definition{Role: store.AsTag, Name: name}))
}

// FindOf returns the tag whose marker type is T, or nil if there is none.
func FindOf[T any](h Host) *Set {
	g, marker := store.Open(h), reflect.TypeFor[T]()
	if t := g.TagsByType.Get(marker); t != nil {
		return setOf(t)
	}
	if t := g.TagNamed(store.Undeclared(store.AsTag, marker).Name); t != nil && t.Type == nil {
		return setOf(t)
	}
	return nil
}

// FindNamed returns the tag with that name, or nil if there is none.
func FindNamed(h Host, name string) *Set { return setOf(store.Open(h).TagNamed(name)) }

// All returns the group's tags, sorted by name.
func All(h Host) []*Set {
	var sets []*Set
	for _, t := range store.Open(h).Tags {
		sets = append(sets, setOf(t))
	}
	slices.SortFunc(sets, func(a, b *Set) int { return strings.Compare(a.Name(), b.Name()) })
	return sets
}

func setOf(t *store.Tag) *Set {
	if t == nil {
		return nil
	}
	return t.Public.(*Set)
}
