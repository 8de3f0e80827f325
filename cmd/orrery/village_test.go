package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/tags"
)

type (
	place  struct{ X, Y float32 }
	life   struct{ Now int }
	purse  struct{ Items []string }
	season struct{ N int }
)

// village is a game in two worlds that does a little of everything.
type village struct {
	*group.Group
	dice    *rand.Rand
	people  []entity.ID
	history map[uint64]uint64 // the hash of each tick
}

func emptyVillage() *group.Group {
	g := group.New()
	g.AddWorld("land", member.NewRegistry(member.Define[place]("place"), member.DefineResource[season]("season")))
	g.AddWorld("folk", member.NewRegistry(member.Define[life]("life"), member.Define[purse]("purse")))
	return g
}

func newVillage(t testing.TB, people int) *village {
	v := &village{Group: emptyVillage(), dice: rand.New(rand.NewPCG(1, 2)), history: map[uint64]uint64{}}
	v.people = v.SpawnN(people, place{}, life{1000})
	v.history[0] = hashOf(t, v.Group)
	return v
}

func hashOf(t testing.TB, g *group.Group) uint64 {
	hash, err := snapshot.Hash(g)
	require.NoError(t, err)
	return hash
}

// tick takes one life from 0v1, and does much else to the others.
func (v *village) tick(t testing.TB) {
	group.Mut[life](v.Group, v.people[0]).Now--
	for _, e := range v.people[1:] {
		group.Mut[place](v.Group, e).X += v.dice.Float32()
	}
	i := 1 + v.dice.IntN(len(v.people)-1)
	switch e := v.people[i]; v.dice.IntN(6) {
	case 0:
		v.Despawn(e)
		v.people[i] = v.Spawn(place{Y: 1})
	case 1:
		group.Set(v.Group, e, purse{[]string{"coin", fmt.Sprint(v.Tick())}})
	case 2:
		group.Remove[life](v.Group, e)
	case 3:
		tags.Named(v, "ill").Add(e)
	case 4:
		resources.Insert(v, season{int(v.Tick())})
	}
	v.Step()
	v.history[v.Tick()] = hashOf(t, v.Group)
}

// record starts a recording in a new file, and returns a function that plays ticks into it.
func (v *village) record(t testing.TB, path string, format int) (play func(ticks int)) {
	file, err := os.Create(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close()) })
	recorder, err := snapshot.NewRecorder(file, v.Group, snapshot.RecordFormat(format))
	require.NoError(t, err)
	return func(ticks int) {
		for range ticks {
			v.tick(t)
			require.NoError(t, recorder.Record("update"))
		}
	}
}

// keep opens a journal, and returns it with a function that plays ticks into it.
func (v *village) keep(t testing.TB, folder string, config journal.Config) (j *journal.Journal, play func(ticks int)) {
	config.Interval = time.Microsecond
	j, err := journal.Open(disk.Folder(folder), v.Group, config)
	require.NoError(t, err)
	t.Cleanup(func() { _ = j.Close() })
	return j, func(ticks int) {
		for i := range ticks {
			v.tick(t)
			require.NoError(t, j.Commit())
			if i%10 == 0 {
				require.NoError(t, j.Flush(t.Context()))
			}
		}
		require.NoError(t, j.Flush(t.Context()))
	}
}

// viewer is what view serves.
type viewer struct {
	t testing.TB
	http.Handler
	warnings *strings.Builder
}

func viewOf(t testing.TB, path, root string, limits savefile.Limits) viewer {
	warnings := &strings.Builder{}
	page, err := (&tool{stderr: warnings, limits: limits}).pageOf(path, root, "")
	require.NoError(t, err)
	return viewer{t, page, warnings}
}

func (v viewer) call(route string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, "http://127.0.0.1/api/"+route, nil), httptest.NewRecorder()
	request.RemoteAddr = "127.0.0.1:1"
	v.ServeHTTP(reply, request)
	return reply
}

func (v viewer) get(format string, args ...any) string {
	reply := v.call(fmt.Sprintf(format, args...))
	require.Equal(v.t, http.StatusOK, reply.Code, reply.Body)
	return reply.Body.String()
}

type shownFile struct {
	Kind, Problem   string
	First, At, Last struct {
		Record int
		Tick   uint64
	}
}

func (v viewer) file() shownFile {
	var overview struct{ File shownFile }
	require.NoError(v.t, json.Unmarshal([]byte(v.get("overview")), &overview))
	return overview.File
}

// showsHistory loads the snapshot of every tick into the game, in no order.
func (v viewer) showsHistory(of *village, first, last uint64) {
	file := v.file()
	require.Equal(v.t, [2]uint64{first, last}, [2]uint64{file.First.Tick, file.Last.Tick})
	for tick := range of.history {
		if tick >= first && tick <= last {
			v.showsTick(of, tick)
		}
	}
}

func (v viewer) showsTick(of *village, tick uint64) {
	g := emptyVillage()
	require.NoError(v.t, snapshot.Load(strings.NewReader(v.get("snapshot?at=%d", tick)), g))
	require.Equal(v.t, of.history[tick], hashOf(v.t, g), "tick %d", tick)
}
