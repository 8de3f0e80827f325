package netsync

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/deltaschema"
)

// dialect is what a server and one client have agreed on.
type dialect struct {
	protocol   uint64
	format     int // of deltas
	compresses bool
	compacts   bool
	translator *deltaschema.Translator // nil if the client has the server's types
	events     []knownEvent            // those that the client has, as it numbers them
	indices    []int                   // for each of the server's events, its place in those or -1
}

// knownEvent is one of an end's events, as the other end has it.
type knownEvent struct {
	*Event
	index int // in this end's catalog
	shape *codec.Shape
	// One of these is set if the client's type differs: the one for the event's direction.
	projection *deltafile.Projection
	upgrade    *codec.Upgrade
}

// known returns the events as an end has them whose catalog is the same.
func (c catalog) known() []knownEvent {
	known := make([]knownEvent, len(c))
	for i := range c {
		known[i] = c.knownAt(i)
	}
	return known
}

func (c catalog) knownAt(i int) knownEvent {
	return knownEvent{Event: &c[i], index: i, shape: c[i].codec.Shape()}
}

// agree checks a hello against the server's types.
func (s *Server) agree(h hello, schema *schema) (d dialect, err error) {
	d = dialect{protocol: h.protocol, format: 1, compresses: h.Compression == compression, compacts: h.Compact, events: s.catalog.known()}
	if !h.asksForSchema() {
		if d.translator, err = schema.translatorFor(h.Schema, s.config.AdmitOlder); err != nil {
			return d, err
		}
		if d.events, err = s.catalog.match(h.Events, s.config.AdmitOlder); err != nil {
			return d, err
		}
	}
	if d.translator == nil {
		d.format = int(min(max(h.Format, 1), newestFormat))
	}
	d.indices = s.catalog.indicesIn(d.events)
	return d, nil
}

// indicesIn returns, for each event, its place among those that the other end has, or -1.
func (c catalog) indicesIn(known []knownEvent) []int {
	indices := slices.Repeat([]int{-1}, len(c))
	for theirs, e := range known {
		indices[e.index] = theirs
	}
	return indices
}

// translatorFor returns nil for a client with the same schema. One whose integers
// have another width is always admitted, since that is what int does on another machine.
func (s *schema) translatorFor(theirs []byte, admitOlder bool) (*deltaschema.Translator, error) {
	difference := delta.CheckSchema(s.encoded, theirs)
	switch {
	case difference == nil:
		return nil, nil
	case errors.Is(difference, delta.ErrNewer):
		return nil, fmt.Errorf("%w: seen from the server: %w", ErrVersion, difference)
	case !errors.Is(difference, delta.ErrSchema):
		return nil, fmt.Errorf("%w: %w", ErrProtocol, difference)
	}
	translator, err := deltaschema.NewTranslator(s.encoded, theirs)
	if !admitOlder {
		if _, reverse := deltaschema.NewTranslator(theirs, s.encoded); err != nil || reverse != nil {
			err = difference
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w: seen from the server: %w", ErrSchema, err)
	}
	return translator, nil
}

// match finds each event of a client's encoded catalog, or names the first that it cannot serve.
func (c catalog) match(encoded []byte, admitOlder bool) ([]knownEvent, error) {
	var theirs []declaration
	if err := decodeItems(encoded, &theirs); err != nil {
		return nil, err
	}
	var known []knownEvent
	for i := range c {
		e := &c[i]
		if len(theirs) == 0 || theirs[0].Name > e.name {
			if admitOlder {
				continue
			}
			return nil, fmt.Errorf("%w: only the server has the event %q", ErrSchema, e.name)
		}
		if theirs[0].Name < e.name {
			break
		}
		matched, err := e.match(theirs[0], admitOlder)
		if err != nil {
			return nil, err
		}
		matched.index = i
		known, theirs = append(known, matched), theirs[1:]
	}
	if len(theirs) > 0 {
		return nil, fmt.Errorf("%w: only the client has the event %.80q", ErrSchema, theirs[0].Name)
	}
	return known, nil
}

func (e *Event) match(their declaration, admitOlder bool) (knownEvent, error) {
	known, ours := knownEvent{Event: e, shape: their.Shape}, e.codec.Shape()
	switch {
	case their.Shape == nil:
		return known, fmt.Errorf("%w: the event %q has no shape", ErrProtocol, e.name)
	case their.FromClient != e.fromClient:
		return known, fmt.Errorf("%w: the event %q goes in opposite directions", ErrSchema, e.name)
	}
	difference := ours.Diff(their.Shape)
	if difference == "" {
		return known, nil
	}
	projection, err := deltafile.NewProjection(ours, their.Shape)
	if !admitOlder {
		if _, reverse := deltafile.NewProjection(their.Shape, ours); err != nil || reverse != nil {
			err = errors.New(difference)
		}
	}
	if err == nil && e.fromClient {
		known.upgrade, err = e.codec.Upgrade(their.Shape, 0, &codec.Evolution{})
	} else {
		known.projection = projection
	}
	if err != nil {
		return known, fmt.Errorf("%w: the event %q, seen from the server: %w", ErrSchema, e.name, err)
	}
	return known, nil
}

// translate returns an event as the client needs it, or nil if the client does not know it.
func (d *dialect) translate(event *posted) (*posted, error) {
	index := d.indices[event.index]
	if index < 0 {
		return nil, nil
	}
	known := &d.events[index]
	if known.projection != nil {
		data, err := known.projection.Append(nil, event.data)
		if err != nil {
			return nil, errUnfit(fmt.Errorf("the event %q: %w", known.name, err))
		}
		event = event.with(event.index, data)
	}
	if d.compacts {
		event = event.compacted(known.shape)
	}
	if index != event.index {
		event = event.with(index, event.data)
	}
	return event, nil
}

func errUnfit(cause error) error {
	return fmt.Errorf("%w: a value does not fit the client's type: %w", ErrSchema, cause)
}
