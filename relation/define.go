package relation

import (
	"fmt"
	"math/bits"
	"reflect"

	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// Rules say what a relation allows, and what the death of a target does. Join them with |.
type Rules uint8

// Choose at most one of Unlink, Cascade and Keep.
const (
	Unlink    Rules = 1 << iota // a link goes when its target dies; this is the default
	Cascade                     // the source dies with any of its targets
	Keep                        // the link stays, and names a dead entity
	Symmetric                   // a link from a to b is also one from b to a, with the same data
	Acyclic                     // no path of links leads back to its start
)

// Define is member.Define for a component that is a relation. R is one of:
//
//	type Aim struct{ At entity.ID } // to one target; further fields are the link's data
//	type Allies []entity.ID         // to many
//	type Debts []Debt               // to many with data, where Debt is a struct like Aim
//
// The target is the first field of type entity.ID.
func Define[R any](name string, rules Rules, opts ...member.Option) member.Definition {
	t := reflect.TypeFor[R]()
	link := store.LinkOf(t)
	switch {
	case link == nil:
		mistake("%v holds no target; make it a struct with a field of type entity.ID, or a slice of such structs or of entity.ID", t)
	case bits.OnesCount8(uint8(rules&(Unlink|Cascade|Keep))) > 1:
		mistake("%q has two rules for the death of a target; choose one of Unlink, Cascade and Keep", name)
	case rules.have(Symmetric | Acyclic):
		mistake("%q cannot be both Symmetric and Acyclic, as a link and the one back are a cycle; choose one", name)
	}
	link.Fate, link.Symmetric, link.Acyclic = rules.fate(), rules.have(Symmetric), rules.have(Acyclic)
	def := member.Define[R](name, opts...)
	store.Open(def).Link = link
	return def
}

func (r Rules) have(all Rules) bool { return r&all == all }

func (r Rules) fate() store.Fate {
	switch {
	case r.have(Cascade):
		return store.Cascade
	case r.have(Keep):
		return store.Keep
	}
	return store.Unlink
}

func mistake(format string, args ...any) { panic("relation: " + fmt.Sprintf(format, args...)) }
