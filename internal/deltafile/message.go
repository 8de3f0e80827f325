// Package deltafile is a delta, and a record of a recording, as their bytes
// describe them, without the game's Go types. docs/delta.cddl specifies both.
//
//	bytes to Message        Expander.Parse
//	the parts to bytes      Header.Append, Rows.Append, Type.Append
//	format 2 to bytes       Plan, Packer
//	for an earlier build    Projection, Translation
//	recordings              Record.Append, RecordReader, State
package deltafile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/orrery/orrery/internal/wire"
)

// Version is the newest format that this package reads and writes.
const Version = 2

// itemsIn is the length of the array that a delta of a format is, its checksum included.
var itemsIn = [Version + 1]uint64{1: 14, 2: 17}

// ErrNewer means that a delta has a later format.
var ErrNewer = errors.New("written by a newer program")

// Header says which two cursors a delta lies between.
type Header struct {
	Run    uint64 // drawn at random for each source; never 0
	Epoch  uint64 // counts the source's loads
	Stream uint64 // tells the source's views and budgets apart
	From   uint64 // 0 in a whole state
	To     uint64
	Tick   uint64

	Packed  bool   // the format is 2, which alone has the other two
	Prior   uint64 // the replica must have applied this capture as well as From; or 0
	Horizon uint64 // no later delta of the stream will have a baseline before this capture
}

// Format returns that of the delta.
func (h Header) Format() int {
	if h.Packed {
		return 2
	}
	return 1
}

// Append starts a delta. The other parts follow in the order of [Message], and
// wire.Seal ends it.
func (h Header) Append(buf []byte) []byte {
	format := uint64(h.Format())
	buf = wire.AppendHead(buf, wire.Array, itemsIn[format])
	for _, n := range [...]uint64{format, h.Run, h.Epoch, h.Stream, h.From, h.To, h.Tick} {
		buf = wire.AppendUint(buf, n)
	}
	if h.Packed {
		buf = wire.AppendUint(buf, h.From-cmp.Or(h.Prior, h.From))
		buf = wire.AppendUint(buf, h.To-h.Horizon)
	}
	return buf
}

// Message is one delta. Its byte slices are part of the input.
type Message struct {
	Header
	Gone        Rows     // whatever entity is at these indices is despawned
	Whole       Rows     // these entities have what the delta gives them and nothing else
	Generations []uint32 // of Whole
	Components  []Section
	Tags        []Section // with no Fingerprint, Description or Values
	Resources   []Resource
}

// Type names a component or a resource.
type Type struct {
	Name        []byte
	Fingerprint uint32 // of the description
	Description []byte // nil if left out
}

// Append appends the three items of t.
func (t Type) Append(buf []byte, described bool) []byte {
	buf = append(wire.AppendHead(buf, wire.Text, uint64(len(t.Name))), t.Name...)
	buf = wire.AppendUint(buf, uint64(t.Fingerprint))
	if described {
		return append(buf, t.Description...)
	}
	return wire.AppendNull(buf)
}

// Section is the changes to one component or tag.
type Section struct {
	Type
	Removed Rows
	Set     Rows
	Values  []byte // one item, for the entities of Set
}

// Resource is the value of a resource of the group, or of the member that Scope names.
type Resource struct {
	Scope []byte
	Type
	Value []byte // nil if the resource is absent
}

// ParseHeader checks a delta's checksum and version, and returns a reader for
// [Expander.ParseBody].
func (m *Message) ParseHeader(data []byte) (wire.Reader, error) {
	body, ok := wire.Unseal(data)
	r := wire.NewReader(body)
	if !ok {
		return r, fmt.Errorf("%w: the checksum is wrong, so this is damaged or no delta", wire.ErrMalformed)
	}
	_, length := r.Head()
	version := r.Uint()
	if version > Version {
		return r, fmt.Errorf("%w: the delta has format %d, and this program reads up to %d", ErrNewer, version, Version)
	}
	m.Header = Header{Run: r.Uint(), Epoch: r.Uint(), Stream: r.Uint(), From: r.Uint(), To: r.Uint(), Tick: r.Uint(), Packed: version == 2}
	if data[0]>>5 != byte(wire.Array) || length != itemsIn[version] || version == 0 || m.Run == 0 || m.To == 0 || m.From > m.To {
		r.Failf("this is no delta")
	}
	if m.Packed {
		if earlier := r.UintMax(max(m.From, 1) - 1); earlier > 0 {
			m.Prior = m.From - earlier
		}
		m.Horizon = m.To - r.UintMax(m.To)
	}
	return r, r.Err()
}

// Parse reads a delta of format 1 into m, whose memory it reuses. It checks all
// but the contents of descriptions and values. An [Expander] reads both formats.
func (m *Message) Parse(data []byte) error {
	r, err := m.ParseHeader(data)
	if err != nil {
		return err
	}
	if m.Packed {
		return fmt.Errorf("%w: the delta has format 2, and format 1 is needed here", ErrNewer)
	}
	return m.parseBody(&r, math.MaxInt)
}

// ErrTooMany means that a delta names more types than its reader allows.
var ErrTooMany = errors.New("over a limit")

// parseBody reads what follows the header in format 1, with at most so many
// components, tags and resources, each.
func (m *Message) parseBody(r *wire.Reader, most int) error {
	m.readEntities(r)
	m.Components = readSections(r, m.Components, most, func(s *Section) { s.readComponent(r) })
	m.readTags(r, most)
	m.readResources(r, most, func() Resource { return readResource(r) })
	return r.End()
}

func (m *Message) readEntities(r *wire.Reader) {
	m.Gone, m.Whole, m.Generations = readRows(r, m.Gone), readRows(r, m.Whole), m.Generations[:0]
	checkDisjoint(r, m.Gone, m.Whole)
	n := m.Whole.Len()
	for r.ArrayOf(n); len(m.Generations) < n && r.Err() == nil; {
		generation := r.UintMax(math.MaxUint32)
		if generation == 0 {
			r.Failf("an entity has generation 0")
		}
		m.Generations = append(m.Generations, uint32(generation))
	}
}

func checkDisjoint(r *wire.Reader, a, b Rows) {
	for _, w := range a {
		if b.At(w.Page)&w.Bits != 0 {
			r.Failf("one entity both gains and loses something")
		}
	}
}

func readCount(r *wire.Reader, most int) int {
	n := r.Array()
	if n > most {
		r.Fail(fmt.Errorf("%w: the delta names %d types, and at most %d are allowed", ErrTooMany, n, most))
	}
	return n
}

func readSections(r *wire.Reader, sections []Section, most int, read func(*Section)) []Section {
	sections = sections[:0]
	for i, n := 0, readCount(r, most); i < n && r.Err() == nil; i++ {
		if i == cap(sections) {
			sections = append(sections, Section{})
		}
		sections = sections[:i+1]
		s := &sections[i]
		read(s)
		checkDisjoint(r, s.Removed, s.Set)
		if i > 0 && bytes.Compare(sections[i-1].Name, s.Name) >= 0 {
			r.Failf("%.80q is out of order", s.Name)
		}
	}
	return sections
}

func (s *Section) readComponent(r *wire.Reader) {
	r.ArrayOf(6)
	s.Type = readType(r)
	s.Removed, s.Set = readRows(r, s.Removed), readRows(r, s.Set)
	s.Values = r.Item()
}

func (m *Message) readTags(r *wire.Reader, most int) {
	m.Tags = readSections(r, m.Tags, most, func(s *Section) {
		r.ArrayOf(3)
		s.Name = r.Text()
		s.Removed, s.Set = readRows(r, s.Removed), readRows(r, s.Set)
	})
}

func readType(r *wire.Reader) Type {
	t := Type{Name: r.Text(), Fingerprint: uint32(r.UintMax(math.MaxUint32))}
	if !r.Null() {
		t.Description = r.Item()
		if Fingerprint(t.Description) != t.Fingerprint {
			r.Failf("the fingerprint of %.80q is not that of its description", t.Name)
		}
	}
	return t
}

func (m *Message) readResources(r *wire.Reader, most int, read func() Resource) {
	m.Resources = m.Resources[:0]
	for i, n := 0, readCount(r, most); i < n && r.Err() == nil; i++ {
		resource := read()
		if i > 0 && CompareResources(m.Resources[i-1], resource) >= 0 {
			r.Failf("resource %.80q is out of order", resource.Name)
		}
		m.Resources = append(m.Resources, resource)
	}
}

func readResource(r *wire.Reader) Resource {
	length := r.Array()
	resource := Resource{Scope: r.Text(), Type: readType(r)}
	if length == 5 {
		resource.Value = r.Item()
	} else if length != 4 {
		r.Failf("a resource has %d items", length)
	}
	return resource
}

// CompareResources orders by scope, then by name.
func CompareResources(a, b Resource) int {
	return cmp.Or(bytes.Compare(a.Scope, b.Scope), bytes.Compare(a.Name, b.Name))
}

// Append appends r as an item of a delta.
func (r Resource) Append(buf []byte, described bool) []byte {
	buf = wire.AppendArray(buf, 4+min(1, len(r.Value)))
	buf = append(wire.AppendHead(buf, wire.Text, uint64(len(r.Scope))), r.Scope...)
	return append(r.Type.Append(buf, described), r.Value...)
}

// AppendBody appends what lies between the header and the checksum in format 1.
func (m *Message) AppendBody(buf []byte) []byte {
	buf = AppendEntities(buf, m.Gone, m.Whole, m.Generations)
	buf = wire.AppendArray(buf, len(m.Components))
	for _, s := range m.Components {
		buf = s.Append(wire.AppendArray(buf, 6), s.Description != nil)
		buf = append(s.Set.Append(s.Removed.Append(buf)), s.Values...)
	}
	buf = wire.AppendArray(buf, len(m.Tags))
	for _, s := range m.Tags {
		buf = AppendTag(buf, s.Name, s.Removed, s.Set)
	}
	buf = wire.AppendArray(buf, len(m.Resources))
	for _, r := range m.Resources {
		buf = r.Append(buf, r.Description != nil)
	}
	return buf
}

// AppendEntities appends the three items that follow the header.
func AppendEntities(buf []byte, gone, whole Rows, generations []uint32) []byte {
	buf = wire.AppendArray(whole.Append(gone.Append(buf)), len(generations))
	for _, generation := range generations {
		buf = wire.AppendUint(buf, uint64(generation))
	}
	return buf
}

// AppendTag appends the changes to one tag as an item of a delta.
func AppendTag(buf, name []byte, removed, added Rows) []byte {
	buf = wire.AppendHead(wire.AppendArray(buf, 3), wire.Text, uint64(len(name)))
	buf = append(buf, name...)
	return added.Append(removed.Append(buf))
}
