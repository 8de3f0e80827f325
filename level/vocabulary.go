package level

import (
	"reflect"
	"slices"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/store"
)

// vocabulary is the names that a group gives a meaning to.
type vocabulary struct {
	group        *store.Group
	components   map[string]*store.Component // also by former names
	tags         map[string]*store.Tag       // likewise
	childOf, id  *store.Component            // id is nil unless it is declared
	dialects     dialects
	droppedNames []string
}

func newVocabulary(g *store.Group, dropped []string) *vocabulary {
	v := &vocabulary{
		group: g, droppedNames: dropped, dialects: dialects{}, childOf: g.ByType.Get(reflect.TypeFor[group.ChildOf]()),
		components: map[string]*store.Component{}, tags: map[string]*store.Tag{},
	}
	for _, c := range g.Components {
		switch {
		case !c.Declared || c.Note || c == v.childOf:
		case c.Type == reflect.TypeFor[identity.ID]():
			v.id = c
		default:
			for _, name := range append(slices.Clip(c.Formerly), c.Name) {
				v.components[name] = c
			}
		}
	}
	for _, tag := range g.Tags {
		if v.tags[tag.Name] == nil {
			v.tags[tag.Name] = tag
		}
		if tag.Declared {
			for _, name := range append(slices.Clip(tag.Formerly), tag.Name, store.Undeclared(store.AsTag, tag.Type).Name) {
				v.tags[name] = tag
			}
		}
	}
	return v
}

// setting is what an entry says about one component.
type setting struct {
	component *store.Component
	dialect   *dialect
	value     *jsontree.Value
}

func (v *vocabulary) fillSettings(e *entry, keys map[string]*jsontree.Value) error {
	if at := keys["id"]; at != nil {
		if v.id == nil {
			return failf(at, "the group has no lasting identities; call identity.For first")
		}
		if at.Kind != jsontree.String || at.Text == "" {
			return failf(at, "an id is text in quotes, and not empty")
		}
		if err := v.set(e, v.id, 0, at); err != nil {
			return err
		}
	}
	if at := keys["parent"]; at != nil && at.Kind == jsontree.Null {
		e.lacks = append(e.lacks, v.childOf)
	} else if at != nil {
		if err := v.set(e, v.childOf, 0, asChildOf(at)); err != nil {
			return err
		}
	}
	items, err := itemsOf(keys["components"], jsontree.Object)
	if err != nil {
		return err
	}
	for _, at := range items {
		if err := v.setNamed(e, at); err != nil {
			return err
		}
	}
	return v.fillLacks(e, keys["without"])
}

func (v *vocabulary) fillLacks(e *entry, list *jsontree.Value) error {
	items, err := itemsOf(list, jsontree.Array)
	if err != nil {
		return err
	}
	for _, at := range items {
		if c := v.components[at.Text]; c != nil {
			e.lacks = append(e.lacks, c)
		} else if !v.dropped(at.Text) {
			return unknown(at, "declared component", at.Text, v.componentNames)
		}
	}
	return nil
}

// asChildOf returns {"Parent": parent}, at the same place in the file.
func asChildOf(parent *jsontree.Value) *jsontree.Value {
	whole := new(*parent)
	whole.Kind, whole.Items = jsontree.Object, nil
	field := whole.Add("Parent")
	field.Kind, field.Text, field.Line = parent.Kind, parent.Text, parent.Line
	return whole
}

func (v *vocabulary) setNamed(e *entry, at *jsontree.Value) error {
	name, version := splitVersion(at.Name)
	c := v.components[name]
	switch {
	case v.dropped(name):
		return nil
	case c == nil:
		return unknown(at, "declared component", name, v.componentNames)
	case c.Transient:
		return failf(at, "the component is transient, so no file holds it; remove it, or load with level.Drop(%q)", name)
	}
	return v.set(e, c, version, at)
}

func (v *vocabulary) set(e *entry, c *store.Component, version uint64, at *jsontree.Value) error {
	if slices.ContainsFunc(e.settings, func(s setting) bool { return s.component == c }) {
		return failf(at, "the component %q is given twice, under another name or version", c.Name)
	}
	d, err := v.dialects.get(c.Type, &c.Evolution, version)
	if err != nil {
		return at.Fail(err)
	}
	e.settings = append(e.settings, setting{c, d, at})
	return nil
}

func (v *vocabulary) componentNames(yield func(string) bool) {
	for name, c := range v.components {
		if name == c.Name && !yield(name) {
			return
		}
	}
}

func (v *vocabulary) tagNames(yield func(string) bool) {
	for name, tag := range v.tags {
		if name == tag.Name && !tag.Note && !yield(name) {
			return
		}
	}
}

func (v *vocabulary) fillTags(e *entry, keys map[string]*jsontree.Value) error {
	for _, key := range [...]string{"tags", "extraTags", "withoutTags"} {
		items, err := itemsOf(keys[key], jsontree.Array)
		if err != nil {
			return err
		}
		for _, at := range items {
			if err := v.addTag(e, key, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *vocabulary) addTag(e *entry, key string, at *jsontree.Value) error {
	if err := expect(at, jsontree.String); err != nil {
		return err
	}
	name, tag := at.Text, v.tags[at.Text]
	switch {
	case v.dropped(name):
		return nil
	case tag == nil && key == "tags" && name != store.DisabledTag:
		return failf(at, `there is no tag %.80q%s; one that the program does not declare goes under "extraTags"`, name, nearest(name, v.tagNames))
	case tag != nil && tag.Transient:
		return failf(at, "the tag is transient, so no file holds it; remove it, or load with level.Drop(%q)", name)
	case tag != nil:
		name = tag.Name
	}
	if key == "withoutTags" {
		e.lacksTags = append(e.lacksTags, name)
	} else {
		e.tags = append(e.tags, name)
	}
	return nil
}

func (v *vocabulary) dropped(name string) bool { return slices.Contains(v.droppedNames, name) }
