package level

import (
	"io/fs"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
)

func init() { outline.Read = readOutline }

// deepestReference is how far into a value an outline looks for names.
const deepestReference = 48

// outliner unfolds a level without the game's types, for the file tool.
type outliner struct {
	drafts drafts
	ids    map[string]string // the name of the entity that has each
}

func readOutline(fsys fs.FS, path string, given savefile.Limits) ([]outline.Entity, error) {
	limits := Limits{int(min(max(given.Bytes, 0), math.MaxInt)), max(given.Entities, 0), max(given.Memory, 0)}.withDefaults()
	l := newLibrary(nil, limits, readFrom(fsys, limits.Bytes))
	d, err := l.level(fsys, path)
	if err != nil {
		return nil, err
	}
	o := outliner{drafts{}, map[string]string{}}
	if err := l.expand(o.drafts, d.entries, nil); err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(o.drafts)), func(name string) bool { return o.drafts[name].removed })
	for _, name := range names {
		if id := o.drafts[name].top().Member("id"); id != nil {
			o.ids[id.Text] = name
		}
	}
	entities := make([]outline.Entity, len(names))
	for i, name := range names {
		if entities[i], err = o.entity(name); err != nil {
			return nil, err
		}
	}
	return entities, nil
}

// sketch is an entity as far as the layers have come.
type sketch struct {
	outline.Entity
	values map[string]*overlay // by name, without a version
	tags   map[string]bool
}

func (o *outliner) entity(name string) (outline.Entity, error) {
	s := sketch{values: map[string]*overlay{}, tags: map[string]bool{}}
	s.Name, s.Components, s.References = name, map[string]string{}, map[string]string{}
	for _, y := range o.drafts[name].layers {
		if err := o.addLayer(&s, y); err != nil {
			return s.Entity, inFile(y.file, err)
		}
	}
	s.Tags = slices.Sorted(maps.Keys(s.tags))
	for _, v := range s.values {
		s.Components[v.Name] = string(o.appendJSON(nil, v, []string{v.Name}, s.References))
	}
	return s.Entity, nil
}

func (o *outliner) addLayer(s *sketch, y layer) error {
	for _, key := range [...]string{"without", "withoutTags", "tags", "extraTags"} {
		items, err := itemsOf(y.Member(key), jsontree.Array)
		if err != nil {
			return err
		}
		for _, at := range items {
			if err := expect(at, jsontree.String); err != nil {
				return err
			}
			switch key {
			case "without":
				delete(s.values, at.Text)
			case "withoutTags":
				delete(s.tags, at.Text)
			default:
				s.tags[at.Text] = true
			}
		}
	}
	components, err := itemsOf(y.Member("components"), jsontree.Object)
	if err != nil {
		return err
	}
	for _, at := range components {
		name, _ := splitVersion(at.Name)
		s.values[name] = s.values[name].under(at, y.scope)
	}
	if id := y.Member("id"); id != nil {
		s.ID = id.Text
	}
	if y.prefab != nil {
		s.Prefab = y.prefab.file
	}
	return o.setParent(s, y)
}

func (o *outliner) setParent(s *sketch, y layer) error {
	at := y.Member("parent")
	if at == nil {
		return nil
	}
	s.Parent = ""
	if at.Kind == jsontree.Null || at.Text == noEntity {
		return nil
	}
	if err := expect(at, jsontree.String); err != nil {
		return err
	}
	if !strings.HasPrefix(at.Text, "#") && o.drafts[y.scope.resolve(at.Text)] == nil {
		return unknown(at, "entity", at.Text, o.drafts.namesIn(y.scope))
	}
	s.Parent = o.named(y.scope, at.Text)
	return nil
}

// named returns the entity of the level that a reference would lead to, or "".
func (o *outliner) named(s *scope, text string) string {
	if id, byID := strings.CutPrefix(text, "#"); byID {
		return o.ids[id]
	}
	name := s.resolve(text)
	if d := o.drafts[name]; d == nil || d.removed {
		return ""
	}
	return name
}

// overlay is JSON with the overrides of later layers. Every object counts as a struct.
type overlay struct {
	*jsontree.Value
	scope  *scope
	merged []*overlay // the members, if they come from several layers
}

func (v *overlay) parts() []*overlay {
	if v.merged != nil {
		return v.merged
	}
	parts := make([]*overlay, len(v.Items))
	for i, item := range v.Items {
		parts[i] = &overlay{Value: item, scope: v.scope}
	}
	return parts
}

// under returns v, which may be nil, with an override laid over it.
func (v *overlay) under(override *jsontree.Value, s *scope) *overlay {
	result := &overlay{Value: override, scope: s}
	if v == nil || v.Kind != jsontree.Object || override.Kind != jsontree.Object {
		return result
	}
	result.merged = v.parts()
	position := map[string]int{}
	for i, member := range result.merged {
		position[member.Name] = i
	}
	for _, member := range override.Items {
		if i, found := position[member.Name]; found {
			result.merged[i] = result.merged[i].under(member, s)
		} else {
			result.merged = append(result.merged, &overlay{Value: member, scope: s})
		}
	}
	return result
}

// appendJSON also adds the strings that name an entity to references.
func (o *outliner) appendJSON(buf []byte, v *overlay, path []string, references map[string]string) []byte {
	if v.Kind == jsontree.String && len(path) <= deepestReference {
		if name := o.named(v.scope, v.Text); name != "" {
			references[strings.Join(path, ".")] = name
		}
	}
	if v.Kind != jsontree.Array && v.Kind != jsontree.Object {
		return v.Append(buf)
	}
	brackets := "[]"
	if v.Kind == jsontree.Object {
		brackets = "{}"
	}
	buf = append(buf, brackets[0])
	for i, part := range v.parts() {
		if i > 0 {
			buf = append(buf, ',')
		}
		step := strconv.Itoa(i)
		if v.Kind == jsontree.Object {
			step = part.Name
			buf = append(jsontree.AppendString(buf, step), ':')
		}
		buf = o.appendJSON(buf, part, append(path, step), references)
	}
	return append(buf, brackets[1])
}
