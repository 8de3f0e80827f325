package together

import (
	"bytes"
	"errors"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
)

// A way prepares, calls look to have the reader catch up, and then puts in the hero that it returns.
var ways = []struct {
	name  string
	putIn func(g *game, look func()) entity.ID
}{
	{"spawn", func(g *game, look func()) entity.ID {
		look()
		return g.spawn()
	}},
	{"batch", func(g *game, look func()) entity.ID {
		type soldier struct {
			Unit   unit
			Armour armour
		}
		look()
		hero := group.NewBundle[soldier](g.Group).SpawnN(1, soldier{unit{Rank: 1}, armour{2}})[0]
		g.red.Add(hero)
		return hero
	}},
	{"command", func(g *game, look func()) entity.ID {
		look()
		commands := group.NewCommands(g.Group)
		hero := commands.Reserve(unit{Rank: 1}, armour{2})
		commands.Tag(hero, g.red)
		commands.Apply()
		return hero
	}},
	{"import", func(g *game, look func()) entity.ID {
		prefab, err := snapshot.NewPrefab(g.Group, g.bystander)
		g.must(err)
		look()
		instance, err := prefab.Import(g.Group)
		g.must(err)
		return instance.Entities[0]
	}},
	{"clone", func(g *game, look func()) entity.ID {
		look()
		hero, err := snapshot.Clone(g.Group, g.bystander)
		g.must(err)
		return hero
	}},
	{"load", func(g *game, look func()) entity.ID { return load(g, look) }},
	{"load, `Exact`", func(g *game, look func()) entity.ID { return load(g, look, snapshot.Exact()) }},
	{"replay", func(g *game, look func()) entity.ID {
		var file bytes.Buffer
		recorder, err := snapshot.NewRecorder(&file, g.Group)
		g.must(err)
		hero := g.fight()
		g.must(recorder.Record("fight"))
		recorder.Close()
		g.retire(hero)
		look()
		g.must(snapshot.Replay(&file, g.Group))
		return hero
	}},
	{"restore", func(g *game, look func()) entity.ID {
		hero := g.fight()
		checkpoints, tick := snapshot.NewCheckpoints(g.Group, 1), g.Tick()
		g.must(checkpoints.Take())
		g.retire(hero)
		look()
		g.must(checkpoints.Restore(tick))
		return hero
	}},
	{"failed transaction", func(g *game, look func()) entity.ID {
		hero, refused := g.fight(), errors.New("refused")
		look()
		require.ErrorIs(g.t, snapshot.Transact(g.Group, func() error {
			g.retire(hero)
			g.lifecycle, g.passages = nil, nil // so far it was play
			return refused
		}), refused)
		return hero
	}},
	{"delta", func(g *game, look func()) entity.ID {
		server := newGame(g.t)
		source, replica := delta.NewSource(server.Group), delta.NewReplica(g.Group)
		g.must(catchUp(replica, source))
		g.tick()
		hero := server.fight()
		look()
		g.must(catchUp(replica, source))
		return hero
	}},
}

func load(g *game, look func(), opts ...snapshot.LoadOption) entity.ID {
	var file bytes.Buffer
	hero := g.fight()
	g.must(snapshot.Save(&file, g.Group))
	g.retire(hero)
	look()
	g.must(snapshot.Load(&file, g.Group, opts...))
	return hero
}

func catchUp(replica *delta.Replica, source *delta.Source) error {
	data, _, err := source.Since(replica.Cursor())
	if errors.Is(err, delta.ErrCursor) {
		data, _, err = source.Since(delta.Cursor{})
	}
	if err != nil {
		return err
	}
	return replica.Apply(data)
}
