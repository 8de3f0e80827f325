package inspect_test

import (
	"runtime"
	"testing"

	"github.com/orrery/orrery/tags"
)

func BenchmarkIdlePoll(b *testing.B) {
	inspector := newGame().inspector
	for b.Loop() {
		inspector.Poll()
	}
}

func BenchmarkAMillionEntities(b *testing.B) {
	g := newGame()
	red := tags.Named(g, "red")
	for i := range 1_000_000 {
		if i%2 == 0 {
			red.Add(g.Spawn(position{}, health{}, target{}))
		} else {
			g.Spawn(position{})
		}
	}
	go func() {
		for b.Context().Err() == nil {
			g.inspector.Poll()
			runtime.Gosched()
		}
	}()
	for _, c := range []struct{ name, route string }{
		{"overview", "GET overview"},
		{"last page", "GET entities?offset=999950"},
		{"one world", "GET entities?with=position&without=health&offset=400000"},
		{"two worlds and a tag", "GET entities?with=position&with=target&tagged=red&offset=400000"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				api{b, g.inspector}.must(c.route, "")
			}
		})
	}
}
