package deltaschema

import (
	"fmt"
	"maps"
	"slices"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/wire"
)

// Translator rewrites deltas for replicas of an earlier build, or of a machine
// whose int has another width. They get what they know. It is safe for concurrent use.
type Translator struct {
	types map[Key]*deltafile.Translation
}

// NewTranslator takes the encoded schema of the source's group and that of the
// replica's, which may come from an untrusted peer. The second may lack components,
// resources and fields, and may have 32 bits in an integer where the first has 64,
// or the reverse. Any other difference is an error that names it.
func NewTranslator(here, there []byte) (*Translator, error) {
	ours, err := Parse(here)
	if err != nil {
		return nil, err
	}
	theirs, err := Parse(there)
	if err != nil {
		return nil, err
	}
	t := &Translator{types: map[Key]*deltafile.Translation{}}
	for _, name := range slices.SortedFunc(maps.Keys(theirs), Compare) {
		our, ok := ours[name]
		if !ok {
			return nil, fmt.Errorf("%v %.80q is sent there but not here", name.Role, name.Name)
		}
		t.types[name], err = deltafile.NewTranslation(name.Name, our, theirs[name])
		if err != nil {
			return nil, fmt.Errorf("%v %q differs: %w", name.Role, name.Name, err)
		}
	}
	return t, nil
}

// Append appends a delta of format 1, which this program has encoded, as the
// replica needs it. A number that does not fit is an error. After an error it returns buf.
func (t *Translator) Append(buf, delta []byte) ([]byte, error) {
	var m deltafile.Message
	if err := m.Parse(delta); err != nil {
		return buf, err
	}
	if err := t.translateComponents(&m); err != nil {
		return buf, err
	}
	if err := t.translateResources(&m); err != nil {
		return buf, err
	}
	return wire.Seal(m.AppendBody(m.Append(buf)), len(buf)), nil
}

// Knows reports whether the replica has a component or a resource.
func (t *Translator) Knows(role store.Role, name string) bool { return t.types[Key{role, name}] != nil }

// retype returns the type that takes the place of one in a delta.
func retype(ours deltafile.Type, t *deltafile.Translation) deltafile.Type {
	theirs := t.Theirs
	if ours.Description == nil {
		theirs.Description = nil
	}
	return theirs
}

func (t *Translator) translateComponents(m *deltafile.Message) (err error) {
	known := m.Components[:0]
	for _, s := range m.Components {
		translation := t.types[Key{store.AsComponent, string(s.Name)}]
		if translation == nil {
			continue
		}
		if s.Values, err = translation.AppendColumn(nil, &s); err != nil {
			return savefile.Locate("component", string(s.Name), nil, err)
		}
		s.Type = retype(s.Type, translation)
		known = append(known, s)
	}
	m.Components = known
	return nil
}

func (t *Translator) translateResources(m *deltafile.Message) (err error) {
	known := m.Resources[:0]
	for _, r := range m.Resources {
		translation := t.types[Key{store.AsResource, string(r.Name)}]
		if translation == nil {
			continue
		}
		if r.Value != nil {
			if r.Value, err = translation.Append(nil, r.Value); err != nil {
				return savefile.Locate("resource", string(r.Name), nil, err)
			}
		}
		r.Type = retype(r.Type, translation)
		known = append(known, r)
	}
	m.Resources = known
	return nil
}
