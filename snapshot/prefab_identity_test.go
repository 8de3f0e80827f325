package snapshot_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

func identifiedGame() *group.Group {
	g := wiredGame()
	identity.For(g)
	return g
}

// storedHero refers to two entities with ids, to one without, and to its own child.
func storedHero(t *testing.T) (p *snapshot.Prefab, guild, rival entity.ID) {
	g := identifiedGame()
	faction, guild, rival := g.Spawn(identity.ID("faction")), g.Spawn(identity.ID("guild")), g.Spawn()
	hero := g.Spawn(identity.ID("hero"))
	sword := g.Spawn(identity.ID("sword"), group.ChildOf{Parent: hero})
	group.Set(g, hero, Wires{faction, []entity.ID{sword, guild, rival, rival}, map[entity.ID]int{faction: 1, guild: 2, rival: 3}})
	p, err := snapshot.NewTreePrefab(g, hero)
	require.NoError(t, err)
	return p, guild, rival
}

func wiresOf(t *testing.T, g *group.Group, e entity.ID) Wires {
	wires, ok := group.Get[Wires](g, e)
	require.True(t, ok)
	return wires
}

func TestImportTiesReferencesByIDAndReportsTheRest(t *testing.T) {
	prefab, guild, rival := storedHero(t)
	golden, err := os.ReadFile("testdata/prefab-with-ids.orrery")
	require.NoError(t, err)
	if strconv.IntSize == 64 { // a file names the width of an int
		assert.Equal(t, golden, prefabBytes(t, prefab))
	}
	stored, err := snapshot.LoadPrefab(bytes.NewReader(golden), identifiedGame())
	require.NoError(t, err)

	for _, p := range []*snapshot.Prefab{prefab, stored, throughFile(t, stored, identifiedGame())} {
		g := identifiedGame()
		g.SpawnN(7)
		g.SpawnLocal(identity.ID("guild")) // a shared entity could not be saved with it
		faction := g.Spawn(identity.ID("faction"))
		instance := imported(t, p, g)
		hero, _ := identity.For(g).Find("hero")
		wires := wiresOf(t, g, hero)
		assert.Equal(t, faction, wires.One)
		assert.Equal(t, 1, wires.Keys[faction])
		assert.Len(t, wires.Keys, 3)
		assert.Equal(t, g.Children(hero)[0], wires.Many[0])
		assert.False(t, g.Alive(wires.Many[1]) || g.Alive(wires.Many[2]))
		assert.ElementsMatch(t, []snapshot.Reference{
			{Holder: hero, Component: "wires", Original: guild, ID: "guild"},
			{Holder: hero, Component: "wires", Original: rival},
		}, instance.Cut)
	}
}

func TestResolveIsAskedOnceAboutEachStrangerAndMaySpawn(t *testing.T) {
	p, _, rival := storedHero(t)
	g := identifiedGame()
	g.Spawn(identity.ID("faction"))
	var asked []identity.ID
	var guild entity.ID
	instance, err := p.ImportWith(g, snapshot.ImportOptions{Resolve: func(_ entity.ID, id identity.ID) entity.ID {
		asked = append(asked, id)
		if id == "" {
			return entity.ID{}
		}
		guild = g.Spawn(id)
		return guild
	}})
	require.NoError(t, err)
	assert.ElementsMatch(t, []identity.ID{"guild", ""}, asked)
	assert.NotContains(t, instance.Entities, guild)
	assert.Equal(t, guild, wiresOf(t, g, instance.Roots()[0]).Many[1])
	require.Len(t, instance.Cut, 1)
	assert.Equal(t, rival, instance.Cut[0].Original)
}

func TestABadResolveChangesNothing(t *testing.T) {
	p, _, _ := storedHero(t)
	g := identifiedGame()
	shared, local := g.Spawn(), g.SpawnLocal()
	always := func(e entity.ID) snapshot.ImportOptions {
		return snapshot.ImportOptions{Resolve: func(entity.ID, identity.ID) entity.ID { return e }}
	}
	_, err := p.ImportWith(g, always(local))
	assert.ErrorIs(t, err, snapshot.ErrLocalHandle)
	_, err = p.ImportWith(g, always(shared))
	assert.ErrorContains(t, err, "two keys")
	assert.Panics(t, func() {
		_, _ = p.ImportWith(g, snapshot.ImportOptions{Resolve: func(entity.ID, identity.ID) entity.ID { panic("resolve") }})
	})
	assert.Equal(t, 2, g.Len())
	assert.Len(t, imported(t, p, g).Entities, 2)
}

func TestATakenIDIsAnErrorOrIsReplacedOnRequest(t *testing.T) {
	p, _, _ := storedHero(t)
	g := identifiedGame()
	ids, resident := identity.For(g), g.Spawn(identity.ID("sword"))
	_, err := p.Import(g)
	require.ErrorIs(t, err, identity.ErrTaken)
	assert.ErrorContains(t, err, `"sword"`)
	_, err = p.ImportWith(g, snapshot.ImportOptions{FreshID: func() identity.ID { return "sword" }})
	require.ErrorIs(t, err, identity.ErrTaken)
	require.Equal(t, 1, g.Len())

	instance, err := p.ImportWith(g, snapshot.ImportOptions{FreshID: func() identity.ID { return "fresh" }})
	require.NoError(t, err)
	for id, want := range map[identity.ID]entity.ID{"hero": instance.Entities[0], "fresh": instance.Entities[1], "sword": resident} {
		got, _ := ids.Find(id)
		assert.Equal(t, want, got, id)
	}

	elsewhere := identifiedGame()
	imported(t, p, elsewhere)
	_, kept := identity.For(elsewhere).Find("sword")
	assert.True(t, kept, "the prefab has not changed")
}

func TestACloneHasNoID(t *testing.T) {
	g := identifiedGame()
	hero := g.Spawn(identity.ID("hero"), Title("Ada"))
	g.Spawn(identity.ID("sword"), group.ChildOf{Parent: hero})
	twin, err := snapshot.Clone(g, hero)
	require.NoError(t, err)
	assert.True(t, group.Has[Title](g, twin))
	assert.False(t, group.Has[identity.ID](g, twin))
	assert.False(t, group.Has[identity.ID](g, g.Children(twin)[0]))
}

func TestImportDeclaresNothing(t *testing.T) {
	source := identifiedGame()
	p, err := snapshot.NewPrefab(source, source.Spawn(Wires{One: source.Spawn(identity.ID("faction"))}))
	require.NoError(t, err)
	g := wiredGame()
	assert.Len(t, imported(t, throughFile(t, p, g), g).Cut, 1)
	assert.Equal(t, wiredGame().Schema(), g.Schema())
}

// openLeash shows its handle, so its methods are not used.
type openLeash struct{ Owner entity.ID }

func (openLeash) MarshalBinary() ([]byte, error) { panic("unused") }
func (*openLeash) UnmarshalBinary([]byte) error  { panic("unused") }

// hiddenLeash keeps its handle behind an interface, so only its methods can save it.
type hiddenLeash struct{ owner any }

func (l hiddenLeash) MarshalBinary() ([]byte, error) {
	owner, _ := l.owner.(entity.ID)
	return owner.MarshalText()
}

func (l *hiddenLeash) UnmarshalBinary(data []byte) error {
	var owner entity.ID
	err := owner.UnmarshalText(data)
	l.owner = owner
	return err
}

func TestOnlyAHandleThatAMarshalerHidesIsNotRemapped(t *testing.T) {
	g := group.New()
	g.Register(member.Define[openLeash]("open"), member.Define[hiddenLeash]("hidden"))
	owner := g.Spawn()
	pet := g.Spawn(openLeash{owner}, hiddenLeash{owner})
	p, err := snapshot.NewPrefab(g, owner, pet)
	require.NoError(t, err)
	instance := imported(t, throughFile(t, p, g), g)
	open, _ := group.Get[openLeash](g, instance.Of(pet))
	hidden, _ := group.Get[hiddenLeash](g, instance.Of(pet))
	assert.Equal(t, instance.Of(owner), open.Owner)
	assert.Equal(t, owner, hidden.owner)
}

func FuzzPrefabWithIDs(f *testing.F) {
	golden, err := os.ReadFile("testdata/prefab-with-ids.orrery")
	require.NoError(f, err)
	start := bytes.Index(golden, []byte("\xa7\x64tick"))
	require.Positive(f, start)
	f.Add(uint16(len(golden)-start-20), []byte{0x1b})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		file := bytes.Clone(golden)
		body := file[start : len(file)-5]
		copy(body[int(at)%len(body):], patch)
		binary.BigEndian.PutUint32(file[len(file)-4:], wire.Checksum(0, body))
		g := identifiedGame()
		g.Spawn(identity.ID("faction"))
		p, err := snapshot.LoadPrefab(bytes.NewReader(file), g, snapshot.Limits{Index: 1 << 16, Memory: 16 << 20})
		if err != nil {
			return
		}
		if _, err := p.Import(g); err != nil {
			require.Equal(t, 1, g.Len())
		}
		require.NoError(t, snapshot.Save(&bytes.Buffer{}, g))
	})
}
