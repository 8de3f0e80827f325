package codec

import (
	"fmt"
	"slices"
	"strings"
)

// String describes s in the manner of a Go type.
func (s *Shape) String() string { return s.describe(nil) }

func (s *Shape) describe(outer []*Shape) string {
	if slices.Contains(outer, s) {
		return "..."
	}
	outer = append(outer, s)
	switch s.Kind {
	case Struct:
		fields := make([]string, len(s.Fields))
		for i, f := range s.Fields {
			fields[i] = f.Name + " " + f.Shape.describe(outer)
		}
		return "{" + strings.Join(fields, "; ") + "}"
	case Array:
		return indexStep(s.Len) + s.Elem.describe(outer)
	case Slice:
		return "[]" + s.Elem.describe(outer)
	case Map:
		return "map[" + s.Key.describe(outer) + "]" + s.Elem.describe(outer)
	case Pointer:
		return "*" + s.Elem.describe(outer)
	}
	return s.Kind.String()
}

// Diff names the first difference between s ("here") and other ("there"), or
// returns "" if they are equal.
func (s *Shape) Diff(other *Shape) string {
	if s.Equal(other) {
		return ""
	}
	if text := s.diff(other, "", nil); text != "" {
		return text
	}
	return fmt.Sprintf("it is %v here and %v there", s, other)
}

func (s *Shape) diff(other *Shape, path string, outer []*Shape) string {
	subject := "it"
	if path != "" {
		subject = "field " + path
	}
	if s.Kind != other.Kind || s.Len != other.Len {
		return fmt.Sprintf("%s is %v here and %v there", subject, s, other)
	}
	if slices.Contains(outer, s) {
		return ""
	}
	for _, f := range other.Fields {
		if s.Field(f.Name) == nil {
			return fmt.Sprintf("field %s is missing here", joinPath(path, f.Name))
		}
	}
	for _, f := range s.Fields {
		if other.Field(f.Name) == nil {
			return fmt.Sprintf("field %s is missing there", joinPath(path, f.Name))
		}
	}
	others := other.parts()
	for i, part := range s.parts() {
		step := "[]"
		if s.Kind == Struct {
			if step = s.Fields[i].Name; step != other.Fields[i].Name {
				return subject + " has its fields in another order"
			}
		}
		if text := part.diff(others[i], joinPath(path, step), append(outer, s)); text != "" {
			return text
		}
	}
	return ""
}
