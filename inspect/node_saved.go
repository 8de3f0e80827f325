package inspect

import (
	"math"
	"slices"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
)

// savedNode is a value of a file, in its plain form.
type savedNode struct {
	*jsontree.Value
	form  form   // with no shape in a level
	whole *value // for its links and its flags
}

func savedNodeOf(from savefile.Value) node {
	whole := savedValue(from, math.MaxInt/bytesPerPart)
	tree, err := jsonfile.Parse(whole.readable(), nil)
	if err != nil {
		return nil
	}
	if from.Shape == outline.JSON {
		return savedNode{tree, form{}, &whole}
	}
	return savedNode{tree, form{shape: from.Shape}.behindPointer(), &whole}
}

func (n savedNode) within(item *jsontree.Value) node {
	return savedNode{item, n.form.of(n.Value, item), n.whole}
}

func (s *saved) component(e entity.ID, name string) node {
	for _, c := range s.find(e).Components {
		if c.Name == name {
			return savedNodeOf(c)
		}
	}
	return nil
}

func (s *saved) resource(world, name string) node {
	if s.file.Header != nil && world == "" && name == headerName {
		return savedNodeOf(*s.file.Header)
	}
	for _, r := range s.file.Resources {
		if r.Name == name && r.Scope == world {
			return savedNodeOf(r.Value)
		}
	}
	return nil
}

func (s *saved) tester(c *condition) func(entity.ID) bool {
	return func(e entity.ID) bool { return c.meets(s.component(e, c.component)) }
}

func (n savedNode) kind() nodeKind {
	switch n.Kind {
	case jsontree.Array:
		return listNode
	case jsontree.Object:
		if s := n.form.shape; s != nil && (s.Kind == codec.Map || s.Kind == codec.Variant) {
			return mapNode
		}
		return structNode
	}
	return scalarNode
}

func (n savedNode) size() int { return len(n.Items) }

func (n savedNode) parts(w window) (parts []part) {
	from, to := w.within(len(n.Items))
	for i := from; i < to; i++ {
		key := n.Items[i].Name
		if n.Kind == jsontree.Array {
			key = strconv.Itoa(i)
		}
		parts = append(parts, part{key, n.within(n.Items[i])})
	}
	return parts
}

func (n savedNode) part(key string) node {
	if found := child(n.Value, key); found != nil {
		return n.within(found)
	}
	return nil
}

// hasKey takes any object of a level for a map, as only the game's types could tell.
func (n savedNode) hasKey(key string) bool {
	mayBeMap := n.kind() == mapNode || n.Kind == jsontree.Object && n.form.shape == nil
	return mayBeMap && n.part(key) != nil
}

func (n savedNode) scalar() scalarKind {
	switch s := n.form.shape; {
	case n.Kind == jsontree.Null:
		return nullScalar
	case n.Kind == jsontree.Number:
		return numberScalar
	case n.Kind != jsontree.String:
		return truthScalar
	case s == nil:
	case s.Kind.Number():
		return numberScalar
	case s.Kind == codec.Handle:
		return handleScalar
	case s.Kind == codec.String:
		return stringScalar
	}
	return otherScalar
}

func (n savedNode) text() string {
	if n.Kind == jsontree.String {
		return n.Text
	}
	return string(n.Append(nil))
}

func (n savedNode) holds(e entity.ID) bool {
	if _, inWhole := n.whole.Links[e]; !inWhole {
		return false
	}
	text := e.String()
	var within func(v *jsontree.Value) bool
	within = func(v *jsontree.Value) bool {
		return v.Text == text || slices.ContainsFunc(v.Items, func(item *jsontree.Value) bool { return item.Name == text || within(item) })
	}
	return within(n.Value)
}

func (n savedNode) show(budget int) value {
	p := previewer{value: value{Exact: true, Variants: n.whole.Variants}, budget: budget}
	n.write(&p, n.Value)
	return p.value
}

func (n savedNode) write(p *previewer, v *jsontree.Value) {
	p.budget--
	n.noteLink(p, v.Text)
	brackets := "[]"
	switch v.Kind {
	case jsontree.String:
		p.writeString(v.Text)
		return
	case jsontree.Object:
		brackets = "{}"
	case jsontree.Array:
	default:
		p.JSON = v.Append(p.JSON)
		return
	}
	p.put(brackets[:1])
	for i, item := range v.Items {
		p.separate(i)
		name := item.Name
		if p.budget <= 0 {
			name = "…"
		}
		if v.Kind == jsontree.Object {
			n.noteLink(p, name)
			p.text(name)
			p.put(":")
		}
		if p.budget <= 0 {
			p.cut("%d more", len(v.Items)-i)
			break
		}
		n.write(p, item)
	}
	p.put(brackets[1:])
}

func (n savedNode) noteLink(p *previewer, text string) {
	var e entity.ID
	if len(n.whole.Links) == 0 || e.UnmarshalText([]byte(text)) != nil {
		return
	}
	if _, isHandle := n.whole.Links[e]; isHandle {
		p.link(e)
	}
}
