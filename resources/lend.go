package resources

// Lend calls use with the host's T, which cannot be removed meanwhile and so is
// in place afterwards, with what use wrote, even after a panic. Lend panics if
// the host has no T.
func Lend[T any](h Host, use func(*T)) {
	r := require[T](h)
	r.Lent++
	defer func() { r.Lent-- }()
	use((*T)(r.Value))
}

// Lend2 is [Lend] for two resources.
func Lend2[A, B any](h Host, use func(*A, *B)) {
	Lend(h, func(a *A) { Lend(h, func(b *B) { use(a, b) }) })
}

// Lend3 is [Lend] for three resources. Nest the calls for more.
func Lend3[A, B, C any](h Host, use func(*A, *B, *C)) {
	Lend(h, func(a *A) { Lend2(h, func(b *B, c *C) { use(a, b, c) }) })
}
