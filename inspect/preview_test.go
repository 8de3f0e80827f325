package inspect_test

import (
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
)

// shown returns how the inspector gives a component of an undeclared type.
func shown(t *testing.T, route string, component any) shownValue {
	g := newGame()
	g.Despawn(g.menu)
	g.SpawnLocal(component)
	if route == "list" {
		return ask[listing](g.run(t), "GET entities?local=true").Entities[0].Components[0]
	}
	return ask[shownEntity](g.run(t), "GET entity?id=L0v2").Components[0]
}

func TestAValueWithNoCBORFormIsReadable(t *testing.T) {
	type widget struct {
		OnClick, OnHover func()
		queue            chan int
		payload          any
		file             *os.File
		at               *position
		owner            entity.ID
		born             time.Time
		fade             time.Duration
		sizes            map[int]name
		wave             complex128
		odd              [3]float32
		huge             uint64
		raw              string
	}
	hero := newGame().hero
	got := shown(t, "entity", widget{
		OnClick: func() {}, queue: make(chan int), payload: item{"gem", 1}, file: os.Stdin, at: &position{1, 2}, owner: hero,
		born: time.Date(2031, 5, 4, 10, 0, 0, 0, time.UTC), fade: time.Second, sizes: map[int]name{2: {"b"}, 1: {"a"}},
		wave: 1 + 2i, odd: [3]float32{0.1, float32(math.NaN()), float32(math.Inf(-1))}, huge: math.MaxUint64, raw: "a\xff",
	})
	assert.False(t, got.Exact)
	assert.Equal(t, map[entity.ID]bool{hero: true}, got.Links)
	assert.JSONEq(t, `{
		"OnClick":"‹func()›", "OnHover":null, "queue":"‹chan int›", "payload":{"Kind":"gem","Count":1}, "file":"‹*os.File›",
		"at":{"X":1,"Y":2}, "owner":"0v1", "born":"2031-05-04T10:00:00Z", "fade":"1s", "sizes":{"1":{"Text":"a"},"2":{"Text":"b"}},
		"wave":"(1+2i)", "odd":[0.1,"NaN","-Inf"], "huge":"18446744073709551615", "raw":"a\ufffd"}`, string(got.Value))
}

func TestWhatALockGuardsIsNotRead(t *testing.T) {
	type cache struct {
		sync.Mutex
		entries map[int]int
	}
	type loader struct{ Cache *cache }
	c := &cache{entries: map[int]int{}}
	loop(t, func() {
		c.Lock()
		defer c.Unlock()
		c.entries[len(c.entries)] = 1
	})
	assert.JSONEq(t, `{"Cache":"‹*inspect_test.cache›"}`, string(shown(t, "entity", loader{c}).Value))
}

func TestCyclesAndHugeValuesAreAbridged(t *testing.T) {
	type node struct{ Next *node }
	ring := &node{}
	ring.Next = ring
	assert.JSONEq(t, `{"Next":{"Next":"‹cycle›"}}`, string(shown(t, "entity", *ring).Value))

	type nest map[string]any
	loop := nest{}
	loop["a"], loop["b"] = loop, loop
	type (
		heights []float64
		essay   string
		index   map[int]int
	)
	wide := index{}
	for i := range 100_000 {
		wide[i] = i
	}
	for _, huge := range []any{loop, make(heights, 1<<20), essay(strings.Repeat("é", 1<<20)), wide} {
		for route, most := range map[string]int{"list": 2 << 10, "entity": 512 << 10} {
			got := shown(t, route, huge)
			assert.False(t, got.Exact, "%T", huge)
			assert.Less(t, len(got.Value), most, "%T", huge)
		}
	}
	assert.Contains(t, string(shown(t, "list", make(heights, 1000)).Value), `0,"‹937 more›"]`)
	assert.True(t, shown(t, "entity", make(heights, 1000)).Exact)
}
