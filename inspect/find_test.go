package inspect_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/big"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/schedule"
)

// peer holds what people write otherwise than files do.
type peer struct {
	Colour  [4]uint8
	Gold    big.Int
	Addr    netip.Addr
	Wait    time.Duration
	Level   slog.Level
	Key     []byte
	Timers  map[position]*time.Duration
	Serial  uint64
	Opacity float32
}

type terrain struct {
	Cells [512][512]uint8
	Names map[int]string
}

func newRichGame(opts ...inspect.Option) *game {
	g := newWolfGame(opts...)
	g.Register(member.Define[peer]("peer info"), relation.Define[allies]("allies", relation.Symmetric))
	second := time.Second
	group.Set(g.Group, g.hero, peer{
		[4]uint8{1, 2, 3, 4}, *new(big.Int).Lsh(big.NewInt(1), 70), netip.MustParseAddr("127.0.0.9"), 1500 * time.Millisecond,
		slog.LevelWarn, nil, map[position]*time.Duration{{1, 2}: &second}, 1<<60 + 1, 0.1,
	})
	relation.Many[allies](g.Group).Link(g.hero, g.rival)
	return g
}

func TestTheFilterTakesValuesAndRelations(t *testing.T) {
	g := newRichGame()
	file := viewOf(t, g.Group)
	game := g.stand(t)
	where := func(a api, text string) string {
		return fmt.Sprint(ask[listing](a, "GET entities?where="+url.QueryEscape(text)).ids())
	}
	for text, want := range map[string]string{
		"health.Current<7": "[2v1]", "health.Current <= 7": "[0v1 2v1]", "health.max>5": "[0v1]", "health.Max!=5": "[0v1]",
		"position.X==8": "[2v1]", "health.Current>1e3": "[]",
		"name=hero": "[0v1]", `name.Text="sword"`: "[1v1]", "name=“rival”": "[2v1]", "name~R": "[0v1 1v1 2v1]", "name!=hero": "[1v1 2v1]",
		"inventory.Items.Kind=potion": "[0v1]", "inventory.Items[0].Kind=potion": "[]", "inventory.Items.*.Count>10": "[0v1]",
		"inventory.Locked=false": "[0v1]", "brain=chase": "[0v1]", "brain.State=idle": "[]", "brain.State.chase.Speed=2": "[0v1]",
		"child_of=0v1": "[1v1]", "orrery.child_of=2v1": "[]", "target=0v1": "[2v1]", "allies=0v1": "[2v1]", "allies!=0v1": "[0v1]",
		"brain=2v1": "[0v1]", "peer info.Colour.3=4": "[0v1]", "peer info.Opacity=0.1": "[0v1]",
		"peer info.Serial=1152921504606846977": "[0v1]", "peer info.Serial=1152921504606846976": "[]",
	} {
		assert.Equal(t, want, where(game, text), text)
		assert.Equal(t, want, where(file, text), "%s, in a file", text)
	}
	for _, text := range []string{"peer info.Wait<2s", "peer info.Addr=127.0.0.9", "peer info.Gold>1e21", "peer info.Level=WARN"} {
		assert.Equal(t, "[0v1]", where(game, text), text)
	}
	for text, message := range map[string]string{
		"helth.Now<2": `no component \"helth\"`, "health.Now<2": "it has Current, Max", "health<2": "name one field",
		"health.Max<": "cannot be read", "health.Max": "compares nothing", "health.Max.X=1": "only a single value",
	} {
		for _, a := range []api{game, file} {
			assert.Contains(t, a.call("GET entities?where="+url.QueryEscape(text), "").Body.String(), message, text)
		}
	}
	assert.Contains(t, game.refused(http.StatusNotFound, "GET entities?with=red", ""), "there is a tag: #red")
}

type (
	stock  map[string]int
	wishes struct {
		Rank *int
		List []string
	}
	junction struct{ Roads []*junction }
)

func TestAConditionWorksAsTypedOrNamesTheCause(t *testing.T) {
	g := newRichGame()
	g.Register(member.Define[stock]("stock"), member.Define[wishes]("wishes"))
	group.Set(g.Group, g.hero, stock{"gold": 1, "iron": 2})
	group.Set(g.Group, g.rival, stock{"gold": 1})
	group.Set(g.Group, g.hero, wishes{})
	group.Set(g.Group, g.rival, wishes{new(9), []string{"null"}})
	group.Set(g.Group, g.sword, name{"007"})
	file := viewOf(t, g.Group)
	game := g.stand(t)
	for _, a := range []api{game, file} {
		for text, want := range map[string]string{
			"HEALTH.current<7": "[2v1]", "health.Max<1e999": "[0v1 2v1]", "health.max>-1e999": "[0v1 2v1]", "inventory.Locked=False": "[0v1]",
			"name=Text": "[]", "name=7": "[]", "name=007": "[1v1]", "name!=Text": "[0v1 1v1 2v1]",
			"stock=gold": "[0v1 2v1]", "stock!=iron": "[2v1]", "stock=wood": "[]", "stock.wood>0": "[]",
			"wishes.Rank>5": "[2v1]", "wishes.Rank=null": "[0v1]", "wishes.Rank!=null": "[2v1]", "wishes.List~ul": "[2v1]",
		} {
			reply := a.call("GET entities?where="+url.QueryEscape(text), "").Body.String()
			assert.NotContains(t, reply, `"error"`, text)
			assert.Equal(t, want, fmt.Sprint(decode[listing](t, reply).ids()), text)
		}
		for text, message := range map[string]string{
			"health.Current<lots": "a number", "health.Max=<20": "a number", "health.Max!=5%": "a number",
			"inventory.Locked=0": "true or false", "child_of=0": "a handle", "allies=hero": "a handle",
		} {
			assert.Contains(t, a.call("GET entities?where="+url.QueryEscape(text), "").Body.String(), message, text)
		}
		for _, query := range []string{"with=Target", "with=health&without=child_of&untagged=%23red", "tagged=Blue"} {
			assert.Contains(t, a.call("GET entities?"+query, "").Body.String(), `"total":1,`, query)
		}
	}
	assert.Contains(t, game.call("GET entities?where=peer+info.Wait<2", "").Body.String(), "a duration")
	assert.Contains(t, file.call("GET entities?where=peer+info.Wait<2s", "").Body.String(), "a number")
	assert.Contains(t, game.call("PUT watch?id=0v1&pause=health.Max<lots", "").Body.String(), "a number")
	assert.Contains(t, game.call("PUT watch?id=0v1&pause=red", "").Body.String(), "there is a tag: #red")
	game.must("PUT watch?id=0v1&pause=%23Red", "")
	game.must("GET history?id=0v1&name=%23red", "")
	file.must("GET overview?at=99999999999999999999999", "")
}

func TestAConditionGivesUpOnAValueThatContainsItself(t *testing.T) {
	g := newGame()
	roundabout := &junction{}
	roundabout.Roads = []*junction{roundabout, roundabout, roundabout, roundabout}
	group.Set(g.Group, g.hero, *roundabout)
	a := g.stand(t)
	for _, text := range []string{"junction=1", "junction.Cost<1"} {
		assert.Contains(t, a.refused(http.StatusBadRequest, "GET entities?where="+text, ""), "contains itself")
	}
}

func TestAChannelIsFoundAsTypedOrNamesTheOthers(t *testing.T) {
	g := newGame()
	a := g.stand(t)
	g.with(func() { events.Send(g, target{g.hero}) })
	assert.Contains(t, a.must("GET events?type=Target", ""), `"held":1`)
	assert.Contains(t, a.refused(http.StatusNotFound, "GET events?type=hit", ""), "inspect_test.target")
}

func TestTreesAndRelationsCanBeWalked(t *testing.T) {
	g := newRichGame()
	gem := g.Spawn(group.ChildOf{Parent: g.sword})
	for _, a := range []api{viewOf(t, g.Group), g.stand(t)} {
		tree := func(query string) string {
			return fmt.Sprint(ask[struct {
				Entities []struct {
					ID      entity.ID
					Sources int
				}
			}](a, "GET tree?"+query).Entities)
		}
		assert.Equal(t, "[{0v1 1}]", tree(""))
		assert.Equal(t, fmt.Sprintf("[{%v 0}]", gem), tree("id=1v1"))
		assert.Equal(t, "[{0v1 1} {2v1 1}]", tree("relation=allies"))
		assert.Equal(t, "[{2v1 1}]", tree("relation=allies&offset=1"))
		assert.Contains(t, a.must("GET entity?id=0v1", ""), `{"name":"allies","sources":["2v1"],"total":1}`)
		a.refused(http.StatusNotFound, "GET tree?relation=health", "")
	}
}

func TestValuesAreReadAndEditedAsPeopleWriteThem(t *testing.T) {
	g := newRichGame(inspect.AllowEdits())
	a := g.stand(t)
	const plain = `{"Colour":[1,2,3,4],"Gold":"1180591620717411303424","Addr":"127.0.0.9","Wait":"1.5s","Level":"WARN","Key":null,` +
		`"Timers":[[{"X":1,"Y":2},"1s"]],"Serial":"1152921504606846977","Opacity":0.1}`
	before := a.must("GET entity?id=0v1", "")
	assert.Contains(t, before, `"plain":`+plain)
	assert.Contains(t, before, `"value":{"Colour":"AQIDBA=="`, "scripts get the form of files")
	const put = "PUT component?id=0v1&name=peer+info&plain=true"
	a.must(put, plain)
	assert.Equal(t, before, a.must("GET entity?id=0v1", ""))

	for field, body := range map[string]string{
		"Colour&field=2": "255", "Gold": "12", "Addr": `"::1"`, "Wait": `"2m 3s"`, "Level": `"error"`, "Key": `"1234"`,
	} {
		a.must(put+"&field="+field, body)
	}
	got := valueOf[peer](g)
	assert.Equal(t, "[1 2 255 4] 12 ::1 2m3s ERROR 1234", fmt.Sprintf("%v %v %v %v %v %s", got.Colour, &got.Gold, got.Addr, got.Wait, got.Level, got.Key))
	for field, message := range map[string]string{
		"Colour&field=0": "1234 does not fit uint8", "Key": "a list of numbers", "Wait": "missing unit", "Addr": "unable to parse IP",
	} {
		assert.Contains(t, a.refused(http.StatusUnprocessableEntity, put+"&field="+field, "1234"), message)
	}
}

func (g *game) addTerrain() {
	g.Register(member.Define[terrain]("terrain"))
	land := &terrain{Names: map[int]string{}}
	land.Cells[511][511] = 77
	for i := range 1024 {
		land.Names[i] = fmt.Sprint("place ", i)
	}
	group.Set(g.Group, g.rival, *land)
}

func TestEveryPartOfALargeValueCanBeReached(t *testing.T) {
	g := newGame(inspect.AllowEdits())
	g.addTerrain()
	game := g.stand(t)
	var file api
	g.with(func() { file = viewOf(t, g.Group) })
	type parts struct {
		Total int
		Parts []struct {
			Key   string
			Value json.RawMessage
		}
	}
	for _, a := range []api{game, file} {
		assert.Contains(t, a.must("GET entity?id=2v1", ""), `"large":true`)
		got := ask[parts](a, "GET part?id=2v1&name=terrain&field=Cells&field=511&offset=500")
		assert.Equal(t, `512 511 77`, fmt.Sprintf("%d %s %s", got.Total, got.Parts[11].Key, got.Parts[11].Value))
		got = ask[parts](a, "GET part?id=2v1&name=terrain&field=Names&offset=1023")
		assert.Equal(t, `"place 1023"`, string(got.Parts[0].Value))
		assert.Equal(t, 2, ask[parts](a, "GET part?name=score").Total)
	}
	game.refused(http.StatusNotFound, "GET part?id=2v1&name=terrain&field=Cells&field=512", "")
	game.must("PUT component?id=2v1&name=terrain&field=Cells&field=500&field=3", "9")
	g.with(func() {
		land := group.Mut[terrain](g.Group, g.rival)
		assert.Equal(t, "9 77 1024", fmt.Sprint(land.Cells[500][3], land.Cells[511][511], len(land.Names)))
	})
}

// busyTick sends 632 events and makes 1,500 log entries.
func busyTick(g *game) schedule.System {
	return exclusive("swarm", func() error {
		for i := range 632 {
			events.Send(g, target{[]entity.ID{g.hero, g.rival}[min(1, i%100)]})
		}
		for range 250 {
			g.Despawn(g.Spawn(position{}))
		}
		return nil
	})
}

func TestOneTickCanBeReadWhole(t *testing.T) {
	g := newGame()
	a := g.schedule(t, schedule.Config{}, busyTick(g))
	steps(a, 20)

	type channels struct {
		Channels []struct {
			Total  int
			Events []struct{ Index, Tick int }
		}
	}
	assert.Equal(t, "{[{632 [{630 19} {631 19}]}]}", fmt.Sprint(ask[channels](a, "GET events?offset=630")))
	assert.Equal(t, "{[{7 [{100 19}]}]}", fmt.Sprint(ask[channels](a, "GET events?entity=0v1&offset=1&limit=1")))

	type entries struct {
		Total   int
		Since   int
		Entries []struct{ System, World, Change, Entity string }
	}
	first := ask[entries](a, "GET log?all=true&tick=19&offset=1498")
	assert.Equal(t, 1500, first.Total)
	born := first.Entries[0].Entity
	assert.Equal(t, fmt.Sprintf("[{swarm  spawned %s} {swarm core arrived %[1]s}]", born), fmt.Sprint(first.Entries))
	assert.Equal(t, 6, ask[entries](a, "GET log?all=true&entity="+born).Total)
	assert.Equal(t, 500, ask[entries](a, "GET log?tick=19").Total)
	assert.Positive(t, first.Since, "old ticks make room")
	assert.Equal(t, 1500, ask[entries](a, fmt.Sprint("GET log?all=true&tick=", first.Since)).Total)
}

func TestAChangeMeantForAnotherRunIsRefused(t *testing.T) {
	first, second := newGame(inspect.AllowEdits()).stand(t), newGame(inspect.AllowEdits()).stand(t)
	run := ask[struct{ Run string }](first, "GET overview").Run
	for a, status := range map[api]int{first: http.StatusOK, second: http.StatusPreconditionFailed} {
		for method, path := range map[string]string{"DELETE": "entity?id=1v1", "POST": "pause", "PUT": "watch?id=0v1"} {
			r := localRequest(method, "/api/"+path, nil)
			r.Header.Set("Orrery-Run", run)
			assert.Equal(t, status, a.serve(r).Code, path)
		}
	}
}
