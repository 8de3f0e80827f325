package inspect

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/outline"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
	"github.com/orrery/orrery/internal/wire"
)

// savedValue is valueOf for a value that has only a shape.
func savedValue(from savefile.Value, budget int) value {
	var note previewer
	if len(from.Data) > budget*bytesPerPart {
		note.cut("%d bytes", len(from.Data))
		return note.value
	}
	text, err := savedJSON(from)
	var tree *jsontree.Value
	if err == nil {
		tree, err = jsonfile.Parse(text, nil)
	}
	if err != nil || nesting(tree) > maxPreviewDepth {
		note.omit("%d bytes, too deep to show", len(from.Data))
		return note.value
	}
	v := value{JSON: text, Exact: true, Variants: from.Shape.HasVariant()}
	v.findLinks(from.Shape, tree)
	if (form{shape: from.Shape}).behindPointer().toPlain(tree) {
		v.Plain = tree.Append(nil)
	}
	return v
}

// savedJSON returns all of a value.
func savedJSON(from savefile.Value) ([]byte, error) {
	if from.Shape == outline.JSON {
		r := wire.NewReader(from.Data)
		return r.StringBytes(), nil
	}
	return valuejson.Append(nil, from.Shape, from.Data)
}

func nesting(v *jsontree.Value) (depth int) {
	for _, item := range v.Items {
		depth = max(depth, 1+nesting(item))
	}
	return depth
}

// findLinks follows the shape, since a string may look like a handle and not be one.
func (v *value) findLinks(s *codec.Shape, tree *jsontree.Value) {
	switch s.Kind {
	case codec.Handle:
		v.linkText(tree.Text)
	case codec.Struct, codec.Variant:
		for _, field := range tree.Items {
			v.findLinks(s.Field(field.Name), field)
		}
	case codec.Pointer:
		v.findLinksBehind(s.Elem, tree)
	case codec.Array, codec.Slice:
		for _, item := range tree.Items {
			v.findLinks(s.Elem, item)
		}
	case codec.Map:
		v.findLinksInMap(s, tree)
	}
}

// findLinksBehind knows that a pointer to something that can itself be null is
// written as an array of one.
func (v *value) findLinksBehind(target *codec.Shape, tree *jsontree.Value) {
	switch {
	case tree.Kind == jsontree.Null:
	case target.Kind.Nullable() && !target.Kind.Own():
		v.findLinks(target, tree.Items[0])
	default:
		v.findLinks(target, tree)
	}
}

func (v *value) findLinksInMap(s *codec.Shape, tree *jsontree.Value) {
	for _, entry := range tree.Items {
		if tree.Kind == jsontree.Array {
			v.findLinks(s.Key, entry.Items[0])
			v.findLinks(s.Elem, entry.Items[1])
			continue
		}
		if s.Key.Kind == codec.Handle {
			v.linkText(entry.Name)
		}
		v.findLinks(s.Elem, entry)
	}
}

func (v *value) linkText(text string) {
	var e entity.ID
	if e.UnmarshalText([]byte(text)) == nil {
		v.link(e)
	}
}
