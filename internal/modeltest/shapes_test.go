package modeltest

import (
	"iter"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
)

// shapes are the lists of elements that queries are drawn from.
var shapes = []shape{
	shape0(), shape0(),
	shape1(bare(words)), shape1(read(words)), shape1(bare(shorts)), shape1(bare(empties)), shape1(bare(odds)),
	shape1(bare(parents)), shape1(read(lates)), shape1(maybe(texts)), shape1(maybeMut(pairs)),
	shape2(bare(words), read(pairs)), shape2(bare(pairs), bare(words)), shape2(bare(words), maybeMut(texts)),
	shape2(bare(words), read(shorts)), shape2(read(shorts), bare(words)), shape2(read(shorts), read(words)),
	shape2(bare(pairs), read(boxes)), shape2(bare(boxes), maybe(texts)), shape2(bare(words), maybe(shorts)),
	shape2(read(words), maybeMut(shorts)), shape2(maybe(words), read(odds)), shape2(bare(lists), read(pairs)),
	shape2(bare(shorts), read(empties)), shape2(maybeMut(odds), maybe(boxes)), shape2(bare(words), maybe(lates)),
	shape3(bare(pairs), read(boxes), read(odds)), shape3(bare(words), maybe(lists), read(shorts)),
	shape3(maybe(empties), bare(shorts), maybeMut(boxes)), shape3(read(texts), maybe(parents), bare(words)),
	shape5(bare(words), maybe(texts), read(pairs), maybeMut(empties), maybe(shorts)),
	shape5(maybe(odds), read(shorts), maybe(boxes), bare(words), maybeMut(pairs)),
}

// shape is a query type with its rows untyped.
type shape struct {
	elements []element
	open     func(*group.Group, []join.Filter) runner
}

// row holds a pointer to each element.
type row [5]any

type runner struct {
	join.Query
	all      iter.Seq2[entity.ID, row]
	chunks   iter.Seq2[[]entity.ID, func(int) row]
	parallel func(func([]entity.ID, func(int) row))
	pairs    iter.Seq2[[2]entity.ID, [2]row]
	single   func() (entity.ID, row, bool)
	lookup   func(entity.ID) (row, bool)
}

type element struct {
	*kind
	optional bool
	get      func(any) (uint64, bool)
	set      func(any, uint64) // nil unless the element is written
}

// elementOf carries the element's type to the shape's constructor.
type elementOf[E any] struct{ element }

func bare[T any](k typed[T]) elementOf[T] {
	return elementOf[T]{element{kind: k.kind,
		get: func(p any) (uint64, bool) { return k.to(*p.(*T)), true },
		set: func(p any, v uint64) { k.store(p.(*T), v) },
	}}
}

func read[T any](k typed[T]) elementOf[join.Read[T]] {
	return elementOf[join.Read[T]]{element{kind: k.kind,
		get: func(p any) (uint64, bool) { return k.to(p.(*join.Read[T]).Get()), true },
	}}
}

func maybe[T any](k typed[T]) elementOf[join.Maybe[T]] {
	return elementOf[join.Maybe[T]]{element{kind: k.kind, optional: true,
		get: func(p any) (uint64, bool) { return k.number(p.(*join.Maybe[T]).Get()) },
	}}
}

func maybeMut[T any](k typed[T]) elementOf[join.MaybeMut[T]] {
	return elementOf[join.MaybeMut[T]]{element{kind: k.kind, optional: true,
		get: func(p any) (uint64, bool) {
			if v := p.(*join.MaybeMut[T]).Get(); v != nil {
				return k.to(*v), true
			}
			return 0, false
		},
		set: func(p any, v uint64) { k.store(p.(*join.MaybeMut[T]).Get(), v) },
	}}
}

func shape0() shape {
	return shape{open: func(g *group.Group, filters []join.Filter) runner {
		q := join.New0(g, filters...)
		return runner{
			Query: q,
			all: func(yield func(entity.ID, row) bool) {
				q.All()(func(e entity.ID) bool { return yield(e, row{}) })
			},
			single: func() (entity.ID, row, bool) { e, ok := q.Single(); return e, row{}, ok },
			lookup: func(e entity.ID) (row, bool) { return row{}, q.Matches(e) },
		}
	}}
}

func shape1[A any](a elementOf[A]) shape {
	return shape{[]element{a.element}, func(g *group.Group, filters []join.Filter) runner {
		return untyped(join.New1[A](g, filters...),
			func(r join.Row1[A]) row { return row{r.Get()} },
			func(c join.Chunk1[A], i int) row { return row{at(c.Get(), i)} })
	}}
}

func shape2[A, B any](a elementOf[A], b elementOf[B]) shape {
	return shape{[]element{a.element, b.element}, func(g *group.Group, filters []join.Filter) runner {
		return untyped(join.New2[A, B](g, filters...),
			func(r join.Row2[A, B]) row { a, b := r.Get(); return row{a, b} },
			func(c join.Chunk2[A, B], i int) row { a, b := c.Get(); return row{at(a, i), at(b, i)} })
	}}
}

func shape3[A, B, C any](a elementOf[A], b elementOf[B], c elementOf[C]) shape {
	return shape{[]element{a.element, b.element, c.element}, func(g *group.Group, filters []join.Filter) runner {
		return untyped(join.New3[A, B, C](g, filters...),
			func(r join.Row3[A, B, C]) row { a, b, c := r.Get(); return row{a, b, c} },
			func(k join.Chunk3[A, B, C], i int) row { a, b, c := k.Get(); return row{at(a, i), at(b, i), at(c, i)} })
	}}
}

// shape5 stands for the queries whose rows are too wide for registers.
func shape5[A, B, C, D, E any](a elementOf[A], b elementOf[B], c elementOf[C], d elementOf[D], e elementOf[E]) shape {
	return shape{[]element{a.element, b.element, c.element, d.element, e.element}, func(g *group.Group, filters []join.Filter) runner {
		return untyped(join.New5[A, B, C, D, E](g, filters...),
			func(r join.Row5[A, B, C, D, E]) row { a, b, c, d, e := r.Get(); return row{a, b, c, d, e} },
			func(k join.Chunk5[A, B, C, D, E], i int) row {
				a, b, c, d, e := k.Get()
				return row{at(a, i), at(b, i), at(c, i), at(d, i), at(e, i)}
			})
	}}
}

func at[E any](column []E, i int) *E {
	if column == nil {
		return nil
	}
	return &column[i]
}

type typedQuery[R, C any] interface {
	join.Query
	All() iter.Seq2[entity.ID, R]
	Chunks() iter.Seq2[[]entity.ID, C]
	Parallel(func([]entity.ID, C))
	Pairs() iter.Seq2[[2]entity.ID, [2]R]
	Single() (entity.ID, R, bool)
	Lookup(entity.ID) (R, bool)
}

func untyped[R, C any](q typedQuery[R, C], ofRow func(R) row, ofChunk func(C, int) row) runner {
	rowsOf := func(c C) func(int) row { return func(i int) row { return ofChunk(c, i) } }
	return runner{
		Query: q,
		all: func(yield func(entity.ID, row) bool) {
			q.All()(func(e entity.ID, r R) bool { return yield(e, ofRow(r)) })
		},
		chunks: func(yield func([]entity.ID, func(int) row) bool) {
			q.Chunks()(func(ids []entity.ID, c C) bool { return yield(ids, rowsOf(c)) })
		},
		parallel: func(visit func([]entity.ID, func(int) row)) {
			q.Parallel(func(ids []entity.ID, c C) { visit(ids, rowsOf(c)) })
		},
		pairs: func(yield func([2]entity.ID, [2]row) bool) {
			q.Pairs()(func(ids [2]entity.ID, r [2]R) bool { return yield(ids, [2]row{ofRow(r[0]), ofRow(r[1])}) })
		},
		single: func() (entity.ID, row, bool) { e, r, ok := q.Single(); return e, ofRow(r), ok },
		lookup: func(e entity.ID) (row, bool) { r, ok := q.Lookup(e); return ofRow(r), ok },
	}
}
