package resources

import (
	"fmt"
	"reflect"
)

// Lend calls use with the host's T, which cannot be removed meanwhile and so is
// in place afterwards, with what use wrote, even after a panic. Lend panics if
// the host has no T. While a declared T is lent, a load, a restore and a delta are refused.
func Lend[T any](h Host, use func(*T)) {
	r := require[T](h)
	r.Lent++
	defer func() { r.Lent-- }()
	use((*T)(r.Value))
}

// Lend2 is [Lend] for two resources of different types.
func Lend2[A, B any](h Host, use func(*A, *B)) {
	requireDistinct[A, B]()
	Lend(h, func(a *A) { Lend(h, func(b *B) { use(a, b) }) })
}

// Lend3 is [Lend] for three resources. Nest the calls for more.
func Lend3[A, B, C any](h Host, use func(*A, *B, *C)) {
	requireDistinct[A, B]()
	requireDistinct[A, C]()
	Lend(h, func(a *A) { Lend2(h, func(b *B, c *C) { use(a, b, c) }) })
}

func requireDistinct[A, B any]() {
	if t := reflect.TypeFor[A](); t == reflect.TypeFor[B]() {
		panic(fmt.Sprintf("resources: %v is lent twice in one call, so both pointers would be the same; lend it once", t))
	}
}
