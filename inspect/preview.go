package inspect

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
)

const maxPreviewDepth = 48

// previewer writes a value of any type as JSON for people to read. Of the game's
// code it runs only MarshalText, and it stays out of memory that other goroutines may be using.
type previewer struct {
	value
	budget int
	inside []reflect.Value // the pointers that lead here
	// asText has the types that have a text written as that, and metText says that there was one.
	asText, metText bool
}

// preview takes an addressable value. The result is marked Exact if nothing was left out.
func preview(v reflect.Value, budget int) value {
	p := previewer{value: value{Exact: true}, budget: budget}
	p.write(v, maxPreviewDepth)
	if p.metText {
		p.Plain = plainPreview(v, budget).JSON
	}
	return p.value
}

func plainPreview(v reflect.Value, budget int) value {
	p := previewer{value: value{Exact: true}, budget: budget, asText: true}
	p.write(v, maxPreviewDepth)
	return p.value
}

func (p *previewer) put(text string) { p.JSON = append(p.JSON, text...) }

func (p *previewer) text(s string) {
	p.JSON = jsontree.AppendString(p.JSON, strings.ToValidUTF8(s, "\uFFFD"))
}

// omit writes a note in the place of something that is not shown.
func (p *previewer) omit(format string, args ...any) {
	p.Exact = false
	p.text("‹" + fmt.Sprintf(format, args...) + "›")
}

// cut is omit for want of room.
func (p *previewer) cut(format string, args ...any) {
	p.Large = true
	p.omit(format, args...)
}

func (p *previewer) write(v reflect.Value, depth int) {
	p.budget--
	if p.writeKnown(v) || p.writeScalar(v) {
		return
	}
	switch kind := v.Kind(); {
	case kind != reflect.Struct && kind != reflect.Array && v.IsZero():
		p.put("null")
	case depth == 0 || p.budget < 0:
		p.cut("…")
	case kind == reflect.Struct && !hasLock(v.Type()):
		p.writeStruct(v, depth-1)
	case kind == reflect.Array || kind == reflect.Slice:
		p.writeList(v, depth-1)
	case kind == reflect.Map:
		p.writeMap(v, depth-1)
	case kind == reflect.Interface:
		p.writeInterface(v, depth-1)
	case kind == reflect.Pointer && isPlainData(v.Type().Elem()):
		p.writePointer(v, depth-1)
	default:
		p.omit("%v", v.Type())
	}
}

func (p *previewer) writeKnown(v reflect.Value) bool {
	switch known := v.Addr().Interface().(type) {
	case *entity.ID:
		p.link(*known)
		p.text(known.String())
	case *time.Time:
		p.text(known.Format(time.RFC3339Nano))
	case *time.Duration:
		p.text(known.String())
	default:
		return hasText(v.Type()) && p.writeText(v)
	}
	return true
}

func (p *previewer) writeText(v reflect.Value) bool {
	p.metText = true
	if !p.asText {
		return false
	}
	text, err := textOf(v)
	if err == nil {
		p.writeString(text)
	}
	return err == nil
}

func (p *previewer) writeScalar(v reflect.Value) bool {
	switch {
	case v.Kind() == reflect.Bool:
		p.put(strconv.FormatBool(v.Bool()))
	case v.CanInt():
		p.number(strconv.FormatInt(v.Int(), 10), math.Abs(float64(v.Int())) < 1<<53)
	case v.CanUint():
		p.number(strconv.FormatUint(v.Uint(), 10), v.Uint() < 1<<53)
	case v.CanFloat():
		p.number(strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits()), math.Abs(v.Float()) <= math.MaxFloat64)
	case v.CanComplex():
		p.text(strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits()))
	case v.Kind() == reflect.String:
		p.writeString(v.String())
	default:
		return false
	}
	return true
}

// number quotes what a JSON number cannot hold.
func (p *previewer) number(text string, fits bool) {
	if fits {
		p.put(text)
	} else {
		p.text(text)
	}
}

func (p *previewer) writeString(s string) {
	if room := max(p.budget, 2) * bytesPerPart; len(s) > room {
		s, p.Exact, p.Large = s[:room]+"…", false, true
	}
	p.budget -= len(s) / bytesPerPart
	p.text(s)
}

func (p *previewer) separate(i int) {
	if i > 0 {
		p.put(",")
	}
}

func (p *previewer) writeStruct(v reflect.Value, depth int) {
	p.put("{")
	for i := range v.NumField() {
		p.separate(i)
		p.text(v.Type().Field(i).Name)
		p.put(":")
		p.write(fieldOf(v, i), depth)
	}
	p.put("}")
}

// fieldOf returns a field that can be read even if it is unexported.
func fieldOf(v reflect.Value, i int) reflect.Value {
	field := v.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func (p *previewer) writeList(v reflect.Value, depth int) {
	p.put("[")
	for i := range v.Len() {
		p.separate(i)
		if p.budget <= 0 {
			p.cut("%d more", v.Len()-i)
			break
		}
		p.write(v.Index(i), depth)
	}
	p.put("]")
}

func (p *previewer) writeMap(v reflect.Value, depth int) {
	type pair struct {
		key   string
		value reflect.Value
	}
	var pairs []pair
	for entry := v.MapRange(); p.budget > len(pairs) && entry.Next(); {
		pairs = append(pairs, pair{p.keyText(entry.Key(), depth), entry.Value()})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.key, b.key) })
	p.put("{")
	for i, pair := range pairs {
		p.separate(i)
		p.put(pair.key + ":")
		p.write(addressable(pair.value), depth)
	}
	if len(pairs) < v.Len() {
		p.separate(len(pairs))
		p.put(`"…":`)
		p.cut("%d more", v.Len()-len(pairs))
	}
	p.put("}")
}

// keyText returns a map key as a JSON string.
func (p *previewer) keyText(key reflect.Value, depth int) string {
	start := len(p.JSON)
	p.write(addressable(key), depth)
	text := string(p.JSON[start:])
	p.JSON = p.JSON[:start]
	if text[0] == '"' {
		return text
	}
	return string(jsontree.AppendString(nil, text))
}

func (p *previewer) writeInterface(v reflect.Value, depth int) {
	if name, declared := codec.CaseName(v.Type(), v.Elem().Type()); declared {
		p.Variants = true
		p.put("{")
		p.text(name)
		p.put(":")
		defer p.put("}")
	}
	p.write(addressable(v.Elem()), depth)
}

func (p *previewer) writePointer(v reflect.Value, depth int) {
	if slices.ContainsFunc(p.inside, v.Equal) {
		p.omit("cycle")
		return
	}
	p.inside = append(p.inside, v)
	p.write(v.Elem(), depth)
	p.inside = p.inside[:len(p.inside)-1]
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
