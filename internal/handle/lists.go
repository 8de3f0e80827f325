package handle

import (
	"iter"

	"github.com/orrery/orrery/entity"
)

// Lists keeps a few numbers for each entity index, from the highest down. An index
// with none costs four bytes at most. The zero value is empty.
type Lists struct {
	first Array[int32] // a position in links plus one, or 0
	links []link
	spare int32 // the first of the unused links, likewise
	count int
}

type link struct{ number, next int32 }

// Len returns how many numbers there are in all.
func (l *Lists) Len() int { return l.count }

// Highest returns the first of e's numbers.
func (l *Lists) Highest(e entity.ID) (int32, bool) {
	if first := l.first.At(e); first != nil && *first != 0 {
		return l.links[*first-1].number, true
	}
	return 0, false
}

// Of yields e's numbers.
func (l *Lists) Of(e entity.ID) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		at := l.first.At(e)
		for at != nil && *at != 0 && yield(l.links[*at-1].number) {
			at = &l.links[*at-1].next
		}
	}
}

// Add gives e a number that it lacks.
func (l *Lists) Add(e entity.ID, number int32) {
	if l.spare == 0 {
		l.links = append(l.links, link{})
		l.spare = int32(len(l.links))
	}
	at := l.first.At(e)
	if at == nil {
		at = l.first.Reach(e)
	}
	at = l.seek(at, number)
	added := l.spare
	l.spare = l.links[added-1].next
	l.links[added-1] = link{number, *at}
	*at = added
	l.count++
}

// Remove takes from e a number that it has.
func (l *Lists) Remove(e entity.ID, number int32) {
	at := l.seek(l.first.At(e), number)
	removed := *at
	*at = l.links[removed-1].next
	l.links[removed-1].next = l.spare
	l.spare = removed
	l.count--
}

// seek returns the reference to the first link that is not above number.
func (l *Lists) seek(at *int32, number int32) *int32 {
	for *at != 0 && l.links[*at-1].number > number {
		at = &l.links[*at-1].next
	}
	return at
}

// Trim gives spare memory back.
func (l *Lists) Trim() {
	l.first.Trim()
	links := make([]link, 0, l.count)
	for _, firsts := range [][]int32{l.first.Shared, l.first.Local} {
		for i := range firsts {
			for at := &firsts[i]; *at != 0; at = &links[*at-1].next {
				links = append(links, l.links[*at-1])
				*at = int32(len(links))
			}
		}
	}
	l.links, l.spare = links, 0
}
