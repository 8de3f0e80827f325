package deltafile

import (
	"fmt"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/wire"
)

// Projection rewrites plain values for a reader whose type lacks some of their
// fields, or has int or uint in another width. It is immutable.
type Projection struct {
	from, to  *codec.Shape
	same      bool
	key, elem *Projection
	fields    map[string]*Projection // those that the reader has
}

// NewProjection returns the projection from the shape "here" to the one "there",
// or an error that names any other difference between them.
func NewProjection(from, to *codec.Shape) (*Projection, error) {
	return projector{}.project(from, to, "")
}

// projector has the projections made so far, which is how a recursive shape ends.
type projector map[[2]*codec.Shape]*Projection

func (made projector) project(from, to *codec.Shape, path string) (p *Projection, err error) {
	if p := made[[2]*codec.Shape{from, to}]; p != nil {
		return p, nil
	}
	p = &Projection{from: from, to: to, same: from.Equal(to)}
	made[[2]*codec.Shape{from, to}] = p
	alike := from.Kind == to.Kind && from.Len == to.Len
	switch {
	case p.same || differInWidth(from.Kind, to.Kind):
	case alike && from.Kind == codec.Struct:
		err = made.projectFields(p, path)
	case alike && from.Kind == codec.Map:
		if p.key, err = made.project(from.Key, to.Key, path+"[key]"); err != nil {
			return nil, err
		}
		if !p.key.same && !differInWidth(from.Key.Kind, to.Key.Kind) { // two keys could become one
			return nil, differ(from.Key, to.Key, path+"[key]")
		}
		p.elem, err = made.project(from.Elem, to.Elem, path+"[]")
	case alike && (from.Kind == codec.Array || from.Kind == codec.Slice):
		p.elem, err = made.project(from.Elem, to.Elem, path+"[]")
	case alike && from.Kind == codec.Pointer:
		p.elem, err = made.project(from.Elem, to.Elem, path)
	default:
		err = differ(from, to, path)
	}
	return p, err
}

func (made projector) projectFields(p *Projection, path string) (err error) {
	if path != "" {
		path += "."
	}
	p.fields = map[string]*Projection{}
	for _, f := range p.to.Fields {
		ours := p.from.Field(f.Name)
		if ours == nil {
			return fmt.Errorf("field %.200s is there but not here", path+f.Name)
		}
		if p.fields[f.Name], err = made.project(ours, f.Shape, path+f.Name); err != nil {
			return err
		}
	}
	return nil
}

func differ(from, to *codec.Shape, path string) error {
	if path == "" {
		return fmt.Errorf("it is %v here and %.200v there", from, to)
	}
	return fmt.Errorf("field %s is %v here and %.200v there", path, from, to)
}

// differInWidth reports whether two kinds could be one Go type on two machines.
func differInWidth(a, b codec.Kind) bool {
	narrow, wide := min(a, b), max(a, b)
	return narrow == codec.Int32 && wide == codec.Int64 || narrow == codec.Uint32 && wide == codec.Uint64
}

// Same reports whether p leaves every value as it is.
func (p *Projection) Same() bool { return p.same }

// Append appends a value that this program has encoded, as the reader needs it.
// It fails if a number does not fit, and then returns buf.
func (p *Projection) Append(buf, value []byte) ([]byte, error) {
	r := wire.NewReader(value)
	grown, err := p.append(buf, &r)
	if err == nil {
		err = r.End()
	}
	if err != nil {
		return buf, err
	}
	return grown, nil
}

func (p *Projection) append(buf []byte, r *wire.Reader) (_ []byte, err error) {
	switch kind := p.from.Kind; {
	case p.same || r.PeekByte() == wire.Null:
		return append(buf, r.Item()...), r.Err()
	case kind.Scalar():
		bits, err := codec.ReadScalar(r, p.to.Kind)
		return codec.AppendScalar(buf, p.to.Kind, bits), err
	case kind == codec.Struct:
		return p.appendFields(buf, r)
	case kind == codec.Pointer && !p.from.Elem.Kind.Nullable():
		return p.elem.append(buf, r)
	}
	major, n := r.Head()
	buf = wire.AppendHead(buf, major, n)
	for ; n > 0 && err == nil; n-- {
		if p.key != nil {
			buf, err = p.key.append(buf, r)
		}
		if err == nil {
			buf, err = p.elem.append(buf, r)
		}
	}
	return buf, err
}

func (p *Projection) appendFields(buf []byte, r *wire.Reader) (_ []byte, err error) {
	buf = wire.AppendMap(buf, len(p.fields))
	for range r.Map() {
		name := string(r.Text())
		field := p.fields[name]
		if field == nil {
			r.Item()
			continue
		}
		if buf, err = field.append(wire.AppendText(buf, name), r); err != nil {
			return buf, codec.InField(name, err)
		}
	}
	return buf, r.Err()
}
