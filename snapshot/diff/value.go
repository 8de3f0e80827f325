package diff

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
)

// Values are compared as JSON, so that those of different shapes can be. The text is
// only sliced, since a parsed tree would take a hundred times its memory.

func (d *differ) value(path string, a, b *savefile.Value) {
	if a == nil || b == nil || !bytes.Equal(a.Data, b.Data) {
		d.json(path, jsonOf(a), jsonOf(b))
	}
}

func jsonOf(v *savefile.Value) string {
	if v == nil {
		return ""
	}
	text, _ := valuejson.Append(nil, v.Shape, v.Data) // Read has checked every value
	return string(text)
}

// json takes compact JSON, or "" for a value that is absent.
func (d *differ) json(path, a, b string) {
	switch {
	case a == b || d.stopped:
	case a == "":
		d.report(Difference{Kind: OnlyInB, Path: path, B: b})
	case b == "":
		d.report(Difference{Kind: OnlyInA, Path: path, A: a})
	case a[0] == '{' && b[0] == '{':
		merge(members(a), members(b), byName, func(a, b *member) {
			d.json(path+"."+cmp.Or(a, b).name, cmp.Or(a, &member{}).value, cmp.Or(b, &member{}).value)
		})
	case a[0] == '[' && b[0] == '[':
		a, b = inside(a), inside(b)
		for i := 0; a != "" || b != ""; i++ {
			var ours, theirs string
			ours, a = cutItem(a)
			theirs, b = cutItem(b)
			if ours != theirs {
				d.json(path+"["+strconv.Itoa(i)+"]", ours, theirs)
			}
		}
	default:
		d.report(Difference{Kind: Changed, Path: path, A: a, B: b})
	}
}

type member struct{ name, value string }

func byName(a, b member) int { return cmp.Compare(a.name, b.name) }

func members(object string) (all []member) {
	for rest := inside(object); rest != ""; {
		var m member
		m.name, rest = cutItem(rest)
		m.value, rest = cutItem(rest)
		m.name, _ = strconv.Unquote(m.name) // the escapes that we write are also Go's
		all = append(all, m)
	}
	slices.SortFunc(all, byName)
	return all
}

func inside(brackets string) string { return brackets[1 : len(brackets)-1] }

// cutItem splits text at the first comma or colon outside strings and brackets.
func cutItem(text string) (item, rest string) {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		case depth == 0 && (c == ',' || c == ':'):
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}
