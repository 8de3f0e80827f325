package level

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

const (
	format     = 1
	maxName    = 200 // bytes of an entity's own name
	maxNesting = 32  // prefabs inside one another
)

// document is one file, checked against the group's types as far as names go.
type document struct {
	file    string
	text    []byte
	entries []*entry
	// What it comes to with its instances unfolded.
	bytes, entities, nesting int
}

// entry is what a document says about one entity.
type entry struct {
	*jsontree.Value // named as the entity is; null if it takes a part away
	file            string
	prefab          *prefab
	settings        []setting
	tags            []string
	// What it takes away from its prefab.
	lacks     []*store.Component
	lacksTags []string
}

// isPart reports whether the entry changes a part of an instance, and makes no entity.
func (e *entry) isPart() bool { return strings.Contains(e.Name, "/") }

// checkName returns why an entity cannot have a name, or nil.
func checkName(name string) error {
	if name == "" || name == noEntity || name[0] == '#' || len(name) > maxName || strings.Contains(name, "/") || !utf8.ValidString(name) {
		return fmt.Errorf(`%.80q is no name for an entity: it takes 1 to %d bytes of UTF-8, has no "/", does not start with "#", and is not "none"`, name, maxName)
	}
	return nil
}

// members returns those of an object by name, and refuses any that is not allowed.
func members(v *jsontree.Value, allowed ...string) (map[string]*jsontree.Value, error) {
	if err := expect(v, jsontree.Object); err != nil {
		return nil, err
	}
	found := make(map[string]*jsontree.Value, len(v.Items))
	for _, member := range v.Items {
		if !slices.Contains(allowed, member.Name) {
			return nil, failf(member, "there is no key %.80q%s, of %s", member.Name, nearest(member.Name, slices.Values(allowed)), strings.Join(allowed, ", "))
		}
		found[member.Name] = member
	}
	return found, nil
}

func expect(v *jsontree.Value, kind jsontree.Kind) error {
	if v.Kind != kind {
		return failf(v, "this is %v, and must be %v", v.Kind, kind)
	}
	return nil
}

// itemsOf returns nothing for a value that is absent.
func itemsOf(v *jsontree.Value, kind jsontree.Kind) ([]*jsontree.Value, error) {
	if v == nil {
		return nil, nil
	}
	return v.Items, expect(v, kind)
}

func checkFormat(v *jsontree.Value) error {
	if v == nil {
		return nil
	}
	number, err := strconv.ParseFloat(v.Text, 64)
	switch {
	case err == nil && number == format:
		return nil
	case err == nil && number > format:
		return failf(v, "%w: this program reads levels up to format %d", snapshot.ErrNewer, format)
	}
	return failf(v, "the format is %d", format)
}

func (l *library) fill(d *document, root *jsontree.Value) error {
	if err := checkFormat(root.Member("format")); err != nil {
		return err
	}
	top, err := members(root, "format", "entities")
	if err != nil {
		return err
	}
	if top["entities"] == nil {
		return failf(root, `a level is written {"entities": {"a name": {...}}}`)
	}
	if err := expect(top["entities"], jsontree.Object); err != nil {
		return err
	}
	for _, v := range top["entities"].Items {
		e := &entry{Value: v, file: d.file}
		if err := l.fillEntry(e); err != nil {
			return err
		}
		if err := l.count(d, e); err != nil {
			return v.Fail(err)
		}
		d.entries = append(d.entries, e)
	}
	return nil
}

func (l *library) fillEntry(e *entry) error {
	if e.isPart() && e.Kind == jsontree.Null {
		return nil
	}
	if err := checkName(e.Name); err != nil && !e.isPart() {
		return e.Fail(err)
	}
	keys, err := members(e.Value, "prefab", "id", "parent", "tags", "extraTags", "withoutTags", "components", "without")
	if err != nil {
		return err
	}
	if at := keys["prefab"]; at != nil {
		if e.isPart() {
			return failf(at, `a name with "/" is that of a part of an instance, which has no prefab of its own`)
		}
		if e.prefab, err = l.prefabAt(at); err != nil {
			return err
		}
	}
	if l.types == nil { // only an outline is wanted
		return nil
	}
	if err := l.types.fillTags(e, keys); err != nil {
		return err
	}
	return l.types.fillSettings(e, keys)
}
