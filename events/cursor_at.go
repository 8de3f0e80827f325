package events

// CursorAt returns a cursor that has seen the host's first events of type T, as many
// as a result of [Sequence] says. Later ones that have expired count as missed.
func CursorAt[T any](h Host, sequence uint64) Cursor[T] {
	c := Cursor[T]{next: sequence, started: true}
	if ch := find[T](h); ch != nil {
		c.rewinds = ch.rewinds.count
	}
	return c
}
