package codec

import (
	"fmt"
	"slices"
	"strings"
)

// longestDescription also bounds the work: seen from one of its inner parts, a
// recursive shape can unfold without useful end.
const longestDescription = 1000

// String describes s in the manner of a Go type, cut short if it is very long.
func (s *Shape) String() string {
	text := s.describe(nil, nil)
	if len(text) > longestDescription {
		return strings.ToValidUTF8(string(text[:longestDescription]), "") + "..."
	}
	return string(text)
}

func (s *Shape) describe(text []byte, outer []*Shape) []byte {
	if len(text) > longestDescription || slices.Contains(outer, s) {
		return append(text, "..."...)
	}
	outer = append(outer, s)
	switch s.Kind {
	case Struct, Variant:
		if s.Kind == Variant {
			text = append(text, "variant"...)
		}
		text = append(text, '{')
		for i := 0; i < len(s.Fields) && len(text) <= longestDescription; i++ {
			if i > 0 {
				text = append(text, "; "...)
			}
			text = fmt.Appendf(text, "%.*s ", longestDescription, s.Fields[i].Name)
			if version := s.Fields[i].Version; version > 0 {
				text = fmt.Appendf(text, "v%d ", version)
			}
			text = s.Fields[i].Shape.describe(text, outer)
		}
		return append(text, '}')
	case Array:
		text = append(text, indexStep(s.Len)...)
	case Slice:
		text = append(text, "[]"...)
	case Map:
		text = append(s.Key.describe(append(text, "map["...), outer), ']')
	case Pointer:
		text = append(text, '*')
	default:
		return append(text, s.Kind.String()...)
	}
	return s.Elem.describe(text, outer)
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
	part := "field"
	if s.Kind == Variant {
		part = "case"
	}
	for _, f := range other.Fields {
		if s.Field(f.Name) == nil {
			return fmt.Sprintf("%s %s is missing here", part, joinPath(path, f.Name))
		}
	}
	for _, f := range s.Fields {
		if other.Field(f.Name) == nil {
			return fmt.Sprintf("%s %s is missing there", part, joinPath(path, f.Name))
		}
	}
	others := other.parts()
	for i, part := range s.parts() {
		step := "[]"
		if s.Fields != nil {
			step = s.Fields[i].Name
			if step != other.Fields[i].Name {
				return subject + " has its fields in another order"
			}
		}
		if text := part.diff(others[i], joinPath(path, step), append(outer, s)); text != "" {
			return text
		}
	}
	return ""
}
