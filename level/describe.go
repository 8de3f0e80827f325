package level

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// describer says how each entity differs from its prefab, or from nothing. Both sides
// are brought to CBOR in which a handle is a position among the references' texts, so
// that equal bytes mean equal text.
type describer struct {
	*naming
	types       *vocabulary
	orphans     map[entity.ID]bool // lose their parents
	writer      valueWriter
	handles     map[string]entity.ID // by the text of a reference
	byID        map[string]string    // the names of the written entities, by "#" and their ids
	libraries   map[string]*library  // by their sources
	prefabLinks map[link]bool
}

// describe returns the members of "entities", in the order of their names.
func (n *naming) describe(orphans map[entity.ID]bool) ([]node, error) {
	d := &describer{
		naming: n, types: newVocabulary(n.record, nil), orphans: orphans, prefabLinks: map[link]bool{},
		handles: map[string]entity.ID{noEntity: {}}, byID: map[string]string{}, libraries: map[string]*library{},
	}
	d.writer.dialects = d.types.dialects
	names := slices.Sorted(maps.Keys(n.entities))
	if err := d.gatherIDs(names); err != nil {
		return nil, err
	}
	var entries []node
	bases := map[string]content{}
	for _, name := range names { // an instance comes before its parts
		entry, err := d.entry(name, bases)
		if err != nil {
			return nil, fmt.Errorf("entity %.80q: %w", name, err)
		}
		if len(entry.items) > 0 || !strings.Contains(name, "/") {
			entries = append(entries, entry)
		}
		delete(bases, name)
	}
	for name := range bases {
		entries = append(entries, literal("null").named(name))
	}
	slices.SortFunc(entries, func(a, b node) int { return compareNames(a.name, b.name) })
	return entries, nil
}

// compareNames keeps the parts of an instance right after it.
func compareNames(a, b string) int {
	instanceA, partA, _ := strings.Cut(a, "/")
	instanceB, partB, _ := strings.Cut(b, "/")
	return cmp.Or(cmp.Compare(instanceA, instanceB), cmp.Compare(partA, partB))
}

func (d *describer) gatherIDs(names []string) error {
	for _, name := range names {
		id, _ := group.Get[identity.ID](d.group, d.entities[name])
		if other, taken := d.byID["#"+string(id)]; taken {
			return fmt.Errorf("%w: %q and %q both have %.80q", identity.ErrTaken, other, name, id)
		}
		if id != "" {
			d.byID["#"+string(id)] = name
		}
	}
	return nil
}

func (d *describer) handleFor(reference string) entity.ID {
	reference = cmp.Or(d.byID[reference], reference)
	if _, known := d.handles[reference]; !known {
		d.handles[reference] = handleAt(len(d.writer.references))
		d.writer.references = append(d.writer.references, reference)
	}
	return d.handles[reference]
}

func (d *describer) entry(name string, bases map[string]content) (node, error) {
	e := d.entities[name]
	var keys []node
	if o := d.originOf(e); o.Prefab != "" {
		if err := d.unfold(name, o, bases); err != nil {
			return node{}, err
		}
		keys = append(keys, text(o.Prefab).named("prefab"))
	}
	now, err := d.contentOf(e)
	if err != nil {
		return node{}, err
	}
	base := bases[name]
	own, components, err := d.componentKeys(now, base)
	keys = slices.Concat(keys, own, d.tagKeys(now, base), components)
	return block(keys).named(name), err
}

// unfold adds what an instance and its parts would be with no overrides.
func (d *describer) unfold(name string, o origin, bases map[string]content) error {
	key := fmt.Sprintf("%q %q", o.Sources, o.Dropped)
	l := d.libraries[key]
	if l == nil {
		unlimited := Limits{math.MaxInt, math.MaxInt, math.MaxInt64} // it has been read under the limits
		l = newLibrary(newVocabulary(d.record, o.Dropped), unlimited, func(file string) ([]byte, error) {
			if source, ok := o.Sources[file]; ok {
				return []byte(source), nil
			}
			return nil, &fs.PathError{Op: "open", Path: file, Err: fs.ErrNotExist}
		})
		d.libraries[key] = l
	}
	p, err := l.prefab(o.Prefab)
	if err != nil {
		return err
	}
	all := drafts{}
	if err := l.expand(all, p.entries, &scope{root: p.root, instance: name}); err != nil {
		return err
	}
	refer := func(s *scope, text string, _ *jsontree.Value) (entity.ID, error) {
		if strings.HasPrefix(text, "#") {
			return d.handleFor(text), nil
		}
		if _, written := d.entities[s.resolve(text)]; !written {
			return entity.ID{}, nil
		}
		return d.handleFor(s.resolve(text)), nil
	}
	for _, part := range slices.Sorted(maps.Keys(all)) {
		if all[part].removed {
			continue
		}
		if bases[part], err = l.flatten(all[part], refer); err != nil {
			return err
		}
		d.notePrefabLinks(part, bases[part])
	}
	return nil
}

func (d *describer) contentOf(e entity.ID) (content, error) {
	c := content{map[*store.Component][]byte{}, map[string]bool{}}
	for _, w := range d.record.Worlds {
		for _, column := range w.TableOf(e).Columns {
			component := column.Component
			switch {
			case !component.Declared:
				return c, savefile.Undeclared(e, component.Type)
			case component.Transient || component.Note || component == d.origin || d.orphans[e] && w == d.types.childOf.World:
				continue
			}
			data, err := d.encode(component, e)
			if err != nil {
				return c, savefile.Locate("component", component.Name, nil, err)
			}
			if data != nil {
				c.values[component] = data
			}
		}
	}
	for _, tag := range d.record.AppendTags(nil, e) {
		if !tag.Note && !tag.Transient {
			c.tags[tag.Name] = true
		}
	}
	return c, nil
}

// encode returns nil for a value that needs no writing.
func (d *describer) encode(c *store.Component, e entity.ID) ([]byte, error) {
	if !c.HasHandles() {
		return c.Codec.Append(nil, c.Pointer(e))
	}
	value := c.Allocate(1)
	if err := c.DeepCopy(value, c.Pointer(e), 1); err != nil {
		return nil, err
	}
	var unnamed error
	err := c.Remap(value, 1, func(target entity.ID) entity.ID {
		reference, err := d.reference(target)
		unnamed = cmp.Or(unnamed, err)
		return d.handleFor(reference)
	})
	if unnamed != nil {
		return nil, unnamed
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w; remove the keys whose entities are dead", snapshot.ErrValue, err)
	}
	if c.Link != nil && c.Link.Symmetric && d.dropTwins(c, d.handleFor(d.names[e]), value) {
		return nil, nil
	}
	return c.Codec.Append(nil, value)
}

// componentKeys returns "id" and "parent", and apart from them "components" and "without".
func (d *describer) componentKeys(now, base content) (own, others []node, err error) {
	var components, without []node
	for _, c := range slices.SortedFunc(maps.Keys(now.values), byName) {
		data, below := now.values[c], base.values[c]
		if bytes.Equal(data, below) {
			continue
		}
		dialect, err := d.types.dialects.get(c.Type, &c.Evolution, c.Evolution.Version)
		if err != nil {
			return nil, nil, err
		}
		if below == nil {
			below = dialect.blank
		}
		switch value := d.writer.value(dialect.form, data, below); c {
		case d.types.id:
			own = append(own, value.named("id"))
		case d.types.childOf:
			own = append(own, d.writer.value(dialect.fields[0].form, dialect.split(data)[0], nil).named("parent"))
		default:
			components = append(components, value.named(versioned(c.Name, c.Evolution.Version)))
		}
	}
	for _, c := range slices.SortedFunc(maps.Keys(base.values), byName) {
		switch {
		case now.values[c] != nil:
		case c == d.types.childOf:
			own = append(own, literal("null").named("parent"))
		default:
			without = append(without, text(c.Name))
		}
	}
	slices.SortFunc(own, func(a, b node) int { return cmp.Compare(a.name, b.name) })
	return own, withItems(block(components).named("components"), list(without).named("without")), d.writer.err
}

func (d *describer) tagKeys(now, base content) []node {
	var declared, extra, without []node
	for _, name := range slices.Sorted(maps.Keys(now.tags)) {
		switch {
		case base.tags[name]:
		case d.record.TagNamed(name).Declared || name == store.DisabledTag:
			declared = append(declared, text(name))
		default:
			extra = append(extra, text(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(base.tags)) {
		if !now.tags[name] {
			without = append(without, text(name))
		}
	}
	return withItems(list(declared).named("tags"), list(extra).named("extraTags"), list(without).named("withoutTags"))
}

func withItems(nodes ...node) []node {
	return slices.DeleteFunc(nodes, func(n node) bool { return len(n.items) == 0 })
}
