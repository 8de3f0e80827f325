package netsync

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/codec"
)

// catalog is the declared events in order of name. The wire calls each by its index.
type catalog []Event

func newCatalog(declared []Event) catalog {
	c := slices.SortedFunc(slices.Values(declared), func(a, b Event) int { return cmp.Compare(a.name, b.name) })
	for i, e := range c {
		if e.codec == nil {
			panic("netsync: a zero Event; make one with FromClient or FromServer")
		}
		for _, other := range c[:i] {
			if other.name == e.name || other.codec.Type() == e.codec.Type() {
				panic(fmt.Sprintf("netsync: events %q (%v) and %q (%v) clash; give each a name and a type of its own",
					other.name, other.codec.Type(), e.name, e.codec.Type()))
			}
		}
	}
	return c
}

// fromServer returns the index of the server's event of a type, or -1.
func (c catalog) fromServer(t reflect.Type) int {
	return slices.IndexFunc(c, func(e Event) bool { return !e.fromClient && e.codec.Type() == t })
}

// declaration is an event as the handshake describes it.
type declaration struct {
	_          struct{} `cbor:",toarray"`
	Name       string
	FromClient bool
	Shape      *codec.Shape
}

func (c catalog) encode() []byte {
	declarations := make([]declaration, len(c))
	for i, e := range c {
		declarations[i] = declaration{Name: e.name, FromClient: e.fromClient, Shape: e.codec.Shape()}
	}
	return encodeItems(declarations)
}
