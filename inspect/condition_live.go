package inspect

import (
	"cmp"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/orrery/orrery/entity"
)

// tester has quick tests for the usual conditions, a number in a struct and the target of a
// relation, since a filter may have a million entities to judge within one frame.
func (l *live) tester(where *condition) func(entity.ID) bool {
	c := l.group.ComponentNamed(where.component)
	if c.Link != nil && len(where.path) == 0 && where.operator == "=" && !where.handle.IsZero() {
		return func(e entity.ID) bool { return c.Link.Find(c.Pointer(e), where.handle) >= 0 }
	}
	if index, field := numberField(c.Type, where.path); field != nil {
		if test := numberTest(field, where); test != nil {
			return func(e entity.ID) bool {
				v := reflect.NewAt(c.Type, c.Pointer(e)).Elem()
				for _, i := range index {
					v = v.Field(i)
				}
				return test(v)
			}
		}
	}
	return func(e entity.ID) bool { return where.meets(nodeAt(reflect.NewAt(c.Type, c.Pointer(e)).Elem())) }
}

// numberField follows a path through structs alone. The type is nil if it leads elsewhere.
func numberField(t reflect.Type, path []string) (index []int, field reflect.Type) {
	for (goNode{reflect.Zero(t)}).kind() == structNode {
		next, found := reflect.StructField{}, false
		if len(path) > 0 {
			next, found = t.FieldByName(path[0])
		}
		switch {
		case found && len(next.Index) == 1:
			path = path[1:]
		case t.NumField() == 1:
			next = t.Field(0)
		default:
			return nil, nil
		}
		index, t = append(index, next.Index[0]), next.Type
	}
	if len(path) > 0 || hasText(t) || t == reflect.TypeFor[time.Duration]() {
		return nil, nil
	}
	return index, t
}

// numberTest returns nil unless a float64 is exact enough for the comparison.
func numberTest(field reflect.Type, where *condition) func(reflect.Value) bool {
	operand, err := strconv.ParseFloat(where.operand, 64)
	if err != nil || !(math.Abs(operand) < 1<<53) || where.operator == "~" {
		return nil
	}
	test := func(x float64) bool { return allows(where.operator, cmp.Compare(x, operand)) }
	switch zero := reflect.Zero(field); {
	case zero.CanInt():
		return func(v reflect.Value) bool { return test(float64(v.Int())) }
	case zero.CanUint():
		return func(v reflect.Value) bool { return test(float64(v.Uint())) }
	case !zero.CanFloat():
		return nil
	case field.Kind() == reflect.Float32:
		operand = float64(float32(operand)) // so that 0.1 finds what is shown as 0.1
	}
	return func(v reflect.Value) bool {
		if math.IsNaN(v.Float()) {
			return where.operator == "!="
		}
		return test(v.Float())
	}
}
