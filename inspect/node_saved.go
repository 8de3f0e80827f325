package inspect

import (
	"math"
	"slices"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/savefile"
)

// savedNode is a value of a file, in its plain form.
type savedNode struct {
	*jsontree.Value
	whole *value // for its links and its flags
}

func savedNodeOf(from savefile.Value) node {
	whole := savedValue(from, math.MaxInt/bytesPerPart)
	tree, err := jsonfile.Parse(whole.readable(), nil)
	if err != nil {
		return nil
	}
	return savedNode{tree, &whole}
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
		if n.whole.Variants && len(n.Items) != 1 {
			return mapNode // it may be another case than was asked for, and so a missing field is no mistake
		}
		return structNode // or a map, which JSON writes alike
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
		parts = append(parts, part{key, savedNode{n.Items[i], n.whole}})
	}
	return parts
}

func (n savedNode) part(key string) node {
	if found := child(n.Value, key); found != nil {
		return savedNode{found, n.whole}
	}
	return nil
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
