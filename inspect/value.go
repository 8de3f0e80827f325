package inspect

import (
	"encoding/json"
	"reflect"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/valuejson"
)

// Budgets: about how many numbers, or runs of bytesPerPart bytes, a value may show.
const (
	briefly      = 64
	inEvents     = 256
	inFull       = 1 << 14
	mostEdited   = 1 << 22
	bytesPerPart = 16
)

// value is one value of the game as the API gives it.
type value struct {
	JSON json.RawMessage `json:"value"`
	// Exact is true if JSON is the whole value, in the form that an edit takes.
	Exact bool `json:"exact"`
	// Plain is the value as people write it, where that differs: see plain.go.
	Plain json.RawMessage `json:"plain,omitempty"`
	// Large is true if parts were left out for want of room. The route "part" gives them.
	Large bool `json:"large,omitempty"`
	// Variants is true if the value holds one, whose case is the one key of an object.
	Variants bool `json:"variants,omitempty"`
	// Links has the handles in the value, and whether each is alive.
	Links map[entity.ID]bool `json:"links,omitempty"`
}

// namedValue is a component of an entity, or a resource.
type namedValue struct {
	Name  string `json:"name"`
	World string `json:"world"`
	value
}

// valueOf returns what p points to: exactly if it has a CBOR form and is within
// the budget, and else as a preview.
func valueOf(p reflect.Value, budget int) value {
	v := preview(p.Elem(), budget)
	if !v.Exact {
		return v
	}
	text, err := exactJSON(p)
	if err != nil {
		v.Exact = false
		return v
	}
	v.JSON, v.Plain = text, formOf(p.Type().Elem()).plain(text)
	return v
}

// readable returns the value as people write it.
func (v *value) readable() json.RawMessage {
	if v.Plain != nil {
		return v.Plain
	}
	return v.JSON
}

func exactJSON(p reflect.Value) ([]byte, error) {
	coder, err := codec.For(p.Type().Elem())
	if err != nil {
		return nil, err
	}
	data, err := coder.Append(nil, p.UnsafePointer())
	if err != nil {
		return nil, err
	}
	return valuejson.Append(nil, coder.Shape(), data)
}

func (v *value) link(e entity.ID) {
	if e.IsZero() {
		return
	}
	if v.Links == nil {
		v.Links = map[entity.ID]bool{}
	}
	v.Links[e] = false
}

func (v *value) resolveLinks(alive func(entity.ID) bool) {
	for e := range v.Links {
		v.Links[e] = alive(e)
	}
}
