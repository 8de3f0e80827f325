package codec

import (
	"cmp"
	"fmt"

	"github.com/orrery/orrery/internal/wire"
)

// Check returns an error unless data is one value of shape s, nested at most
// depth deep, with no local handle in it.
func (s *Shape) Check(data []byte, depth int) error {
	c := checker{wire.NewReader(data), true}
	return cmp.Or(c.value(s, depth), c.r.End())
}

// CheckLocal is Check for a value that stays in the process, and so may hold local handles.
func (s *Shape) CheckLocal(data []byte) error {
	c := checker{r: wire.NewReader(data)}
	return cmp.Or(c.value(s, DefaultDepth), c.r.End())
}

// CheckLength returns an error unless a value of shape s can have that many elements.
func (s *Shape) CheckLength(length int) error {
	if s.Kind == Array && length != s.Len || s.Kind == Pointer && length != 1 {
		return Mismatchf("%d elements do not fit %.80v", length, s)
	}
	return nil
}

type checker struct {
	r      wire.Reader
	shared bool // refuse local handles
}

func (c *checker) value(s *Shape, depth int) (err error) {
	switch {
	case s.Kind.Scalar():
		_, err = readShared(&c.r, s.Kind, c.shared)
	case s.Kind == Time:
		_, err = ReadInstant(&c.r)
	case s.Kind < Struct:
		_, err = readOwn(&c.r, s.Kind)
	case s.Kind.Nullable() && c.r.Null():
	case !s.Nests():
		return c.value(s.Elem, depth)
	case depth == 0:
		return ErrDepth
	case s.IsBytes():
		data, err := readString(&c.r, s.Kind)
		return cmp.Or(err, s.CheckLength(len(data)))
	case s.Kind == Struct:
		return c.structure(s, depth-1)
	case s.Kind == Variant:
		return c.variant(s, depth-1)
	case s.Kind == Map:
		return c.mapping(s, depth-1)
	default:
		return c.sequence(s, depth-1)
	}
	return err
}

func (c *checker) structure(s *Shape, depth int) error {
	if err := expect(&c.r, wire.Map, Struct); err != nil {
		return err
	}
	seen := make([]bool, len(s.Fields))
	for range c.r.Map() {
		name := string(c.r.Text())
		i := s.FieldIndex(name)
		if i < 0 || seen[i] {
			return cmp.Or(c.r.Err(), InField(fmt.Sprintf("%.60s", name), Problemf(ErrMalformed, "it is not in the shape, or is given twice")))
		}
		seen[i] = true
		if err := c.value(s.Fields[i].Shape, depth); err != nil {
			return InField(name, err)
		}
	}
	return c.r.Err()
}

func (c *checker) sequence(s *Shape, depth int) error {
	if err := expect(&c.r, wire.Array, s.Kind); err != nil {
		return err
	}
	length := c.r.Array()
	for i := range length {
		if err := c.value(s.Elem, depth); err != nil {
			return atIndex(i, err)
		}
	}
	return cmp.Or(c.r.Err(), s.CheckLength(length))
}

func (c *checker) mapping(s *Shape, depth int) error {
	if err := expect(&c.r, wire.Map, Map); err != nil {
		return err
	}
	for i := range c.r.Map() {
		if err := c.value(s.Key, depth); err != nil {
			return InField("[key]", err)
		}
		if err := c.value(s.Elem, depth); err != nil {
			return atIndex(i, err)
		}
	}
	return c.r.Err()
}
