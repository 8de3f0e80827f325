package codec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"github.com/orrery/orrery/internal/wire"
)

// Cases lists the types that an interface may hold, which makes it a variant.
type Cases struct {
	Interface reflect.Type
	List      []Case   // ordered by name, once declared
	Dropped   []string // the names of cases that load as nil
}

// Case is one type that a variant may hold.
type Case struct {
	Name      string
	Type      reflect.Type
	Formerly  []string
	Evolution Evolution
}

// universe is the variants that had been declared at one time, with the codecs and
// copiers made from them. A codec keeps its universe, so it never changes.
type universe struct {
	variants        map[reflect.Type]*Cases
	codecs, copiers sync.Map // by reflect.Type
}

var latest = func() (p *atomic.Pointer[universe]) {
	p = new(atomic.Pointer[universe])
	p.Store(&universe{variants: map[reflect.Type]*Cases{}})
	return p
}()

// Declare makes these the cases of their interface for all codecs and copiers that are
// asked for later. They must have passed [Cases.Check], and not change any more.
func Declare(cases *Cases) {
	for {
		old := latest.Load()
		if old.variants[cases.Interface] == cases {
			return
		}
		next := &universe{variants: maps.Clone(old.variants)}
		next.variants[cases.Interface] = cases
		if latest.CompareAndSwap(old, next) {
			return
		}
	}
}

// CaseName returns the name under which an interface holds a type, if that is declared.
func CaseName(variant, held reflect.Type) (string, bool) {
	if cases := latest.Load().variants[variant]; cases != nil {
		for _, c := range cases.List {
			if c.Type == held {
				return c.Name, true
			}
		}
	}
	return "", false
}

// Named returns the case that has that name or had it, or nil. c may be nil.
func (c *Cases) Named(name string) *Case {
	for i := 0; c != nil && i < len(c.List); i++ {
		if one := &c.List[i]; one.Name == name || slices.Contains(one.Formerly, name) {
			return one
		}
	}
	return nil
}

// Check orders the cases, and returns an error if they cannot be told apart. Whether
// their types can be saved shows only in [For], as they may hold other variants.
func (c *Cases) Check() error {
	if c.Interface.Kind() != reflect.Interface {
		return errors.New("it is no interface")
	}
	slices.SortFunc(c.List, func(a, b Case) int { return cmp.Compare(a.Name, b.Name) })
	names, types := slices.Clone(c.Dropped), map[reflect.Type]bool{}
	for _, one := range c.List {
		switch {
		case one.Type.Kind() == reflect.Interface:
			return fmt.Errorf("the case %v is itself an interface; list the types that it holds", one.Type)
		case !one.Type.Implements(c.Interface) && reflect.PointerTo(one.Type).Implements(c.Interface):
			return fmt.Errorf("%v does not implement it; declare the case *%[1]v", one.Type)
		case !one.Type.Implements(c.Interface):
			return fmt.Errorf("%v does not implement it", one.Type)
		case types[one.Type]:
			return fmt.Errorf("%v is a case twice; keep one, and give it the other name with member.Formerly", one.Type)
		}
		types[one.Type], names = true, append(append(names, one.Name), one.Formerly...)
	}
	slices.Sort(names)
	for i, name := range names {
		if name == "" || len(name) > maxCaseName || !utf8.ValidString(name) {
			return fmt.Errorf("a case is named %.60q; give it a name of 1 to %d bytes of UTF-8", name, maxCaseName)
		}
		if i > 0 && name == names[i-1] {
			return fmt.Errorf("two cases share the present or former name %q; give each its own", name)
		}
	}
	return nil
}

// variant is the part of a node that is particular to a variant.
type variant struct {
	*Cases
	cases  []*caseNode // parallel to List
	byType map[reflect.Type]*caseNode
	byName map[string]*caseNode // also by former names
}

type caseNode struct {
	*Case
	node   *node
	key    []byte // the name as CBOR
	inline bool   // see heldInline
}

func (c *compiler) variant(n *node) error {
	cases := c.universe.variants[n.typ]
	if cases == nil {
		return unsupported("%v is an interface, whose dynamic type would be lost unless member.Variant declares its cases first", n.typ)
	}
	n.setKind(Variant)
	n.shape.Cases = cases
	n.variant = &variant{Cases: cases, byType: map[reflect.Type]*caseNode{}, byName: map[string]*caseNode{}}
	for i, one := range cases.List {
		part, err := c.node(one.Type)
		if err != nil {
			return InField(one.Name, err)
		}
		compiled := &caseNode{&cases.List[i], part, wire.AppendText(nil, one.Name), heldInline(one.Type)}
		n.variant.cases, n.variant.byType[one.Type] = append(n.variant.cases, compiled), compiled
		for _, name := range append([]string{one.Name}, one.Formerly...) {
			n.variant.byName[name] = compiled
		}
		n.shape.Fields = append(n.shape.Fields, Field{Name: one.Name, Shape: part.shape, Version: one.Evolution.Version})
	}
	return nil
}

// open returns the case of the variant at p, which is not nil, and its value. That
// must not be written to, as copies of the interface share it.
func (n *node) open(p unsafe.Pointer) (*caseNode, unsafe.Pointer, error) {
	t := n.at(p).Elem().Type()
	c := n.variant.byType[t]
	if c == nil {
		return nil, nil, Problemf(ErrUndeclaredCase, "%v is no declared case of %v; add member.Case[%[1]v](name) to its member.Variant", t, n.typ)
	}
	return c, heldBy(p, c.inline), nil
}

// hold makes the variant at p hold *value.
func (n *node) hold(p unsafe.Pointer, c *caseNode, value unsafe.Pointer) {
	n.at(p).Set(c.node.at(value))
}

// checkCases returns an error if a rule of some case in the type cannot apply to it.
func (c *Codec) checkCases() (err error) {
	c.root.reaches(func(n *node) bool {
		for i := 0; n.variant != nil && i < len(n.variant.cases) && err == nil; i++ {
			one := n.variant.cases[i]
			if err = one.Evolution.check(&Codec{root: one.node, universe: c.universe}); err != nil {
				err = fmt.Errorf("case %q of %v: %w", one.Name, n.typ, err)
			}
		}
		return err != nil
	})
	return err
}
