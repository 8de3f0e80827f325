package inspect_test

import (
	"fmt"
	"net/http"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/tags"
)

func BenchmarkIdlePoll(b *testing.B) {
	inspector := newGame().inspector
	for b.Loop() {
		inspector.Poll()
	}
}

// BenchmarkATickOf20Systems shows what it costs to look at watched entities that do not change.
func BenchmarkATickOf20Systems(b *testing.B) {
	for _, watched := range []int{0, 1, 32} {
		b.Run(fmt.Sprint(watched, " watched"), func(b *testing.B) {
			g, mux := newGame(), http.NewServeMux()
			var systems []schedule.System
			var last entity.ID
			for range 10_000 {
				last = g.Spawn(position{}, health{}, name{"unit"})
			}
			for i := range 20 {
				systems = append(systems, exclusive(fmt.Sprint(i), func() error { group.Mut[health](g.Group, last).Current++; return nil }))
			}
			app, err := schedule.New(g.Group, schedule.Config{}, schedule.Plugin{Name: "rules", Systems: systems}, inspect.Plugin(mux, "/"))
			require.NoError(b, err)
			var asked atomic.Bool
			go func() {
				defer asked.Store(true)
				for i := range watched {
					api{b, mux}.call(fmt.Sprintf("PUT watch?id=%dv1", 10+i), "")
				}
			}()
			for !asked.Load() {
				require.NoError(b, app.Update(0))
				runtime.Gosched()
			}
			for b.Loop() {
				_ = app.Update(app.FixedStep())
			}
		})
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
		{"a number", "GET entities?where=position.X>1"},
		{"a handle", "GET entities?where=target=0v1"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				api{b, g.inspector}.must(c.route, "")
			}
		})
	}
}
