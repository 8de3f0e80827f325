package deltafile

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/orrery/orrery/internal/baseline"
	"github.com/orrery/orrery/internal/bitpack"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/patch"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/wire"
)

// The ways in which a reader can lack the baseline of a delta.
var (
	// ErrNotApplied means that the reader never stood at a capture that the header
	// names, or has forgotten it.
	ErrNotApplied = errors.New("the delta is a difference from a state that the reader does not have")
	// ErrBaseline means that the reader's baselines are not those that the writer takes it to have.
	ErrBaseline = errors.New("the delta is a difference from values that the reader does not have")
	// ErrCheck is the [ErrBaseline] of a reader that has every baseline, but with other values.
	ErrCheck = fmt.Errorf("%w, as its check shows", ErrBaseline)
)

// mostCaptures is how many deltas a reader remembers, however little they change.
const mostCaptures = 1024

// Bounds limits what reading one delta may cost.
type Bounds struct {
	Types    int // how many components, tags and resources it may name, each
	Entities int // how many there are before it
	Index    int // the highest that an entity may have
	Memory   int // for what is expanded, and for the baselines of new pages
}

// Expander reads the deltas of one stream, in either format. It keeps the baselines
// of format 2, and gives each delta as the Message that format 1 would have been.
// The zero value reads a recording.
type Expander struct {
	// Describe, if set, returns the description of a component or refuses it.
	// Deltas must then begin with a whole state. Otherwise they must describe their types.
	Describe func(Type) (Description, error)

	held    *stream // nil after a delta of format 1
	reading *stream // held, or one that the delta at hand starts
	staged  staged

	m      *Message
	bounds Bounds
	room   codec.Allowance
	clock  clock
	check  check
	err    error
	costs  []Cost

	values    []byte // the memory of the message's
	largest   Rows
	toggled   Rows
	runs      bitpack.Runs
	parts     []Part
	batch     batch
	fields    []expandedField
	fieldBits []int64
	list      []uint64
}

// stream is the baselines of one view or budget.
type stream struct {
	run, epoch, number uint64
	history            *baseline.History
	components         map[uint64]*Component
	named              map[string]bool // the components
	resources          map[uint64]*resourceBaseline
	typeBytes          int64 // the memory of both, apart from their values
}

func newStream(h Header) *stream {
	return &stream{
		run: h.Run, epoch: h.Epoch, number: h.Stream, history: baseline.New(h.From),
		components: map[uint64]*Component{}, named: map[string]bool{}, resources: map[uint64]*resourceBaseline{},
	}
}

// is reports whether s, which may be nil, has that run, epoch and number.
func (s *stream) is(run, epoch, number uint64) bool {
	return s != nil && s.run == run && s.epoch == epoch && s.number == number
}

type resourceBaseline struct {
	Resource // with no Value
	number   uint64
	version  *baseline.Version
}

// BoundsFor returns the bounds of a recording's next delta, after so many entities.
func BoundsFor(l savefile.Limits, entities int) Bounds {
	l = l.WithDefaults()
	return Bounds{Types: math.MaxInt, Entities: entities, Index: l.Index, Memory: int(min(l.MemoryFor(false), math.MaxInt))}
}

// Parse reads the next delta of a recording into m, and takes it to be applied. The
// bound on memory is also one on the baselines that all the deltas so far have left.
func (x *Expander) Parse(m *Message, data []byte, bounds Bounds) error {
	r, err := m.ParseHeader(data)
	if err == nil {
		err = x.ParseBody(m, &r, bounds)
	}
	if errors.Is(err, ErrBaseline) || errors.Is(err, ErrNotApplied) {
		return fmt.Errorf("%w: %w", wire.ErrMalformed, err)
	}
	if err != nil {
		return err
	}
	x.Commit(m.To, 0)
	if s := x.held; s != nil && s.typeBytes+s.history.Held() > int64(bounds.Memory) {
		return fmt.Errorf("%w: the baselines take more than Limits.Memory", ErrTooMany)
	}
	return nil
}

// ParseBody reads what follows the header into m, whose values are valid until the
// next call. It changes no baseline before [Expander.Commit].
func (x *Expander) ParseBody(m *Message, r *wire.Reader, bounds Bounds) error {
	x.staged.clear()
	x.values, x.largest = shrunk(x.values), nil
	x.shrinkFields()
	x.m, x.reading, x.costs = m, nil, x.costs[:0]
	if !m.Packed {
		return m.parseBody(r, bounds.Types)
	}
	if err := x.chooseStream(); err != nil {
		return err
	}
	x.bounds, x.room, x.err = bounds, codec.Allowance(bounds.Memory), nil
	x.clock, x.check = clock{history: x.reading.history, to: m.To}, check{}
	m.readEntities(r)
	m.Components = readSections(r, m.Components, bounds.Types, func(s *Section) { x.readComponent(r, s) })
	m.readTags(r, bounds.Types)
	m.readResources(r, bounds.Types, func() Resource { return x.readResource(r) })
	if sum := r.Uint(); sum != uint64(x.check.value()) {
		r.Fail(ErrCheck)
	}
	return r.End()
}

// shrinkFields lets go of the memory of the fields once it is far more than that of
// the values that they are copied to.
func (x *Expander) shrinkFields() {
	const keptBytes = 1 << 20
	size := 0
	for i := range x.fields {
		size += cap(x.fields[i].values) + cap(x.fields[i].choice)
	}
	if size > keptBytes+4*cap(x.values) {
		x.fields = nil
	}
}

// chooseStream finds the baselines for the header.
func (x *Expander) chooseStream() error {
	m, s := x.m, x.held
	same := s.is(m.Run, m.Epoch, m.Stream)
	switch {
	case same && m.From == 0 && (m.To > s.history.Latest() || s.history.Holds(m.To)):
		// Deltas that were sent before this whole state was acknowledged may yet follow.
	case m.From == 0 || !same && x.Describe == nil:
		s = newStream(m.Header)
	case !same || m.From > s.history.Floor() && !s.history.Holds(m.From) || m.Prior != 0 && !s.history.Holds(m.Prior):
		return ErrNotApplied
	case m.To <= s.history.Latest() && !s.history.Holds(m.To):
		return ErrNotApplied
	}
	x.reading = s
	return nil
}

// Holds reports whether a delta can be a difference from a capture of a stream.
func (x *Expander) Holds(run, epoch, stream, seq uint64) bool {
	return x.held.is(run, epoch, stream) && x.held.history.Holds(seq)
}

// Expanded returns about how many bytes the values of the last delta, if it was of
// format 2, would have taken in format 1.
func (x *Expander) Expanded() int {
	size := len(x.values)
	for _, r := range x.staged.resources {
		size += len(r.value)
	}
	return size
}

// Forget drops the baselines.
func (x *Expander) Forget() { x.held = nil }

// fail records the first error that is not about the form of the data.
func (x *Expander) fail(in *bitpack.Reader, err error) {
	if x.err == nil && !in.Failed() {
		x.err = err
	}
	in.Fail()
}

var errMemory = fmt.Errorf("%w: the delta expands to more than Limits.Memory", ErrTooMany)

// spend reports whether there is room for n things of a size.
func (x *Expander) spend(in *bitpack.Reader, n int, size uintptr) bool {
	if x.room.Spend(n, size) != nil {
		x.fail(in, errMemory)
	}
	return !in.Failed()
}

func (x *Expander) readComponent(r *wire.Reader, s *Section) {
	items, number := r.Array(), r.Uint()
	c := x.reading.components[number]
	switch {
	case items == 6:
		c = x.define(r, c, number, readType(r))
	case items != 3:
		r.Failf("a component has %d items", items)
	case c == nil:
		r.Fail(ErrBaseline)
	}
	s.Removed, s.Set = readRows(r, s.Removed), s.Set[:0]
	in := bitpack.NewReader(r.Bytes())
	if r.Err() != nil {
		return
	}
	s.Type = c.Type
	x.expand(&in, c, s)
	switch {
	case x.err != nil:
		r.Fail(x.err)
	case len(in.Rest()) > 0 || in.Failed():
		r.Failf("the values of %.80q are not well formed", c.Name)
	}
}

// define returns the component that a section names. The number may have one already.
func (x *Expander) define(r *wire.Reader, c *Component, number uint64, t Type) *Component {
	if r.Err() != nil || c != nil && c.Fingerprint == t.Fingerprint && bytes.Equal(c.Name, t.Name) {
		return c
	}
	if c != nil || x.staged.components[number] != nil {
		r.Failf("two components have the number %d", number)
		return nil
	}
	if x.reading.named[string(t.Name)] {
		r.Failf("component %.80q has two numbers", t.Name)
		return nil
	}
	describe := x.Describe
	if describe == nil {
		describe = func(t Type) (Description, error) { return ParseDescription(t.Description) }
	}
	d, err := describe(t)
	if err != nil {
		r.Fail(err)
		return nil
	}
	c = NewComponent(x.reading.history, number, t.clone(), d)
	x.staged.define(c)
	x.checkTypes(r, len(x.reading.components)+len(x.staged.components), len(c.Fields)*fieldSize+len(t.Name)+len(t.Description))
	return c
}

// About what a [Field] takes at most, with its path, and a type without its fields.
const (
	fieldSize = 640
	typeSize  = 256
)

// checkTypes bounds the types of a stream, and spends the memory of a new one.
func (x *Expander) checkTypes(r *wire.Reader, types, size int) {
	if types > x.bounds.Types {
		r.Fail(fmt.Errorf("%w: the deltas name %d types, and at most %d are allowed", ErrTooMany, types, x.bounds.Types))
	}
	x.staged.typeBytes += int64(typeSize + size)
	if x.room.Spend(typeSize+size, 1) != nil {
		r.Fail(errMemory)
	}
}

func (t Type) clone() Type {
	return Type{bytes.Clone(t.Name), t.Fingerprint, bytes.Clone(t.Description)}
}

func (x *Expander) readResource(r *wire.Reader) Resource {
	before := r.Len()
	r.ArrayOf(2)
	number := r.Uint()
	known := x.reading.resources[number]
	var read Resource
	if r.Peek() == wire.Bytes {
		read = x.patchResource(r, known)
	} else {
		read = readResource(r)
		read.Value = bytes.Clone(read.Value)
	}
	if known == nil {
		known = &resourceBaseline{Resource: Resource{Scope: bytes.Clone(read.Scope), Type: read.clone()}, number: number}
		x.checkTypes(r, len(x.reading.resources)+1, len(read.Scope)+len(read.Name)+len(read.Description))
	} else if CompareResources(known.Resource, read) != 0 || known.Fingerprint != read.Fingerprint {
		r.Failf("two resources have the number %d", number)
	}
	x.staged.resources = append(x.staged.resources, stagedResource{known, read.Value})
	if x.Describe == nil {
		x.costs = append(x.costs, Cost{Name: string(read.Name), Bits: 8 * int64(before-r.Len())})
	}
	return read
}

func (x *Expander) patchResource(r *wire.Reader, known *resourceBaseline) Resource {
	in := bitpack.NewReader(r.Bytes())
	if known == nil {
		r.Fail(ErrBaseline)
		return Resource{}
	}
	read := known.Resource
	read.Value = x.readPatch(&in, known.version, x.m.From)
	switch {
	case x.err != nil:
		r.Fail(x.err)
	case in.Failed() || len(in.Rest()) > 0 || !isOneItem(read.Value):
		r.Failf("the patch of resource %.80q is not well formed", read.Name)
	}
	return read
}

// readPatch returns a new string, made of what v was at a capture.
func (x *Expander) readPatch(in *bitpack.Reader, v *baseline.Version, base uint64) []byte {
	v = v.At(base)
	if v == nil || base == 0 || base < x.reading.history.Floor() {
		x.fail(in, ErrBaseline)
		return nil
	}
	data := in.Rest()
	taken, size, err := patch.Measure(data, len(v.Data))
	if err != nil {
		x.fail(in, ErrBaseline)
	}
	if !x.spend(in, int(min(size, math.MaxInt)), 3) {
		return nil
	}
	in.Skip(taken)
	made := patch.Apply(make([]byte, 0, size), v.Data, data)
	x.check = x.check.with(uint64(wire.Checksum(0, made)))
	return made
}

func isOneItem(data []byte) bool {
	r := wire.NewReader(data)
	r.Item()
	return r.End() == nil
}
