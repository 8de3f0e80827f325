package join_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/join"
)

func TestPeekGivesTheStoredValueAndRecordsNoWrite(t *testing.T) {
	g := newGame()
	plain, fast := g.Spawn(Position{}), g.Spawn(Position{}, Velocity{})
	want := map[entity.ID][2]any{
		plain: {group.Mut[Position](g, plain), (*Velocity)(nil)},
		fast:  {group.Mut[Position](g, fast), group.Mut[Velocity](g, fast)},
	}
	moved := reader(g, join.Changed[Position]())
	moved()
	for e, row := range join.New2[join.Read[Position], join.Maybe[Velocity]](g).All() {
		pos, vel := row.Get()
		assert.True(t, want[e] == [2]any{pos.Peek(), vel.Peek()})
		delete(want, e)
	}
	assert.Empty(t, want)
	assert.Empty(t, moved())
}

type peeking = join.Query1[join.Read[Position]]

func TestOnlyACheckedBuildReportsAWriteThroughAPeekedPointer(t *testing.T) {
	for name, write := range map[string]func(*group.Group, *peeking, entity.ID){
		"rows": func(_ *group.Group, q *peeking, _ entity.ID) {
			for _, row := range q.All() {
				row.Get().Peek().X++
			}
		},
		"before a break": func(_ *group.Group, q *peeking, _ entity.ID) {
			for _, row := range q.All() {
				row.Get().Peek().X++
				break
			}
		},
		"optional, joined, in chunks": func(g *group.Group, _ *peeking, _ entity.ID) {
			for _, chunk := range join.New2[Label, join.Maybe[Position]](g).Chunks() {
				_, pos := chunk.Get()
				pos[0].Peek().X++
			}
		},
		"parallel": func(_ *group.Group, q *peeking, _ entity.ID) {
			q.Parallel(func(_ []entity.ID, chunk join.Chunk1[join.Read[Position]]) { chunk.Get()[0].Peek().X++ })
		},
		"pairs": func(_ *group.Group, q *peeking, _ entity.ID) {
			for _, rows := range q.Pairs() {
				rows[0].Get().Peek().X++
			}
		},
		"lookup": func(_ *group.Group, q *peeking, e entity.ID) {
			row, _ := q.Lookup(e)
			row.Get().Peek().X++
		},
		"key, before it moves": func(g *group.Group, _ *peeking, e entity.ID) {
			group.KeyOf[Position](g).Peek(e).X++
			group.Set(g, e, Velocity{})
		},
	} {
		g := newGame()
		e := g.SpawnN(100, Position{}, Label{})[0]
		message := panicOf(func() {
			write(g, join.New1[join.Read[Position]](g), e)
			g.Step()
		})
		if store.Checked {
			assert.Contains(t, message, "Position of "+e.String()+" was written through a pointer from Peek", name)
		} else {
			assert.Empty(t, message, name)
		}
	}
}

func TestProperWritesToAPeekedValueAreSeenAndNotReported(t *testing.T) {
	g := newGame()
	e, positions := g.Spawn(Position{}), group.KeyOf[Position](g)
	readers, writers := join.New1[join.Read[Position]](g), join.New1[Position](g)
	for name, prepare := range map[string]func() (write func()){
		"Set":     func() func() { return func() { positions.Set(e, Position{X: positions.Peek(e).X + 1}) } },
		"Mut":     func() func() { return func() { positions.Mut(e).X++ } },
		"old Mut": func() func() { pos := positions.Mut(e); return func() { pos.X++ } },
		"old row": func() func() { _, row, _ := writers.Single(); return func() { row.Get().X++ } },
		"inner loop": func() func() {
			return func() {
				for _, row := range writers.All() {
					row.Get().X = positions.Peek(e).X + 1
				}
			}
		},
	} {
		write := prepare()
		for _, row := range readers.All() {
			byRow, byKey := row.Get().Peek(), positions.Peek(e)
			before := byRow.X
			write()
			assert.Equal(t, before+1, byRow.X, name)
			assert.Equal(t, before+1, byKey.X, name)
		}
		g.Step()
	}
	for _, outer := range writers.All() {
		for _, inner := range readers.All() {
			outer.Get().X += inner.Get().Peek().X
		}
	}
	g.Step()
}
