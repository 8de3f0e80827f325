package relation_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/relation"
	"github.com/orrery/orrery/snapshot"
)

// graph is a relation as a plain set of pairs, from source to target.
type graph map[[2]entity.ID]bool

func (g graph) leads(from, to entity.ID) bool {
	for link := range g {
		if link[0] == from && g.leads(link[1], to) {
			return true
		}
	}
	return from == to
}

// ends returns in handle order the far ends of the links that have e at the near one, 0 or 1.
func (g graph) ends(e entity.ID, near int) (far []entity.ID) {
	for link := range g {
		if link[near] == e {
			far = append(far, link[1-near])
		}
	}
	slices.SortFunc(far, entity.Compare)
	return far
}

type society struct {
	living        []entity.ID
	allies, needs graph
}

func (s society) clone() society {
	return society{slices.Clone(s.living), maps.Clone(s.allies), maps.Clone(s.needs)}
}

func (s *society) despawn(e entity.ID) {
	dependants := s.needs.ends(e, 1)
	s.living = slices.DeleteFunc(s.living, func(other entity.ID) bool { return other == e })
	for _, g := range []graph{s.allies, s.needs} {
		maps.DeleteFunc(g, func(link [2]entity.ID, _ bool) bool { return link[0] == e || link[1] == e })
	}
	for _, dependant := range dependants {
		s.despawn(dependant)
	}
}

func (s *society) setAlly(a, b entity.ID, linked bool) {
	for _, link := range [][2]entity.ID{{a, b}, {b, a}} {
		s.allies[link] = true
		if !linked {
			delete(s.allies, link)
		}
	}
}

func TestRelationsToManyAgreeWithPlainSets(t *testing.T) {
	for seed := range uint64(10) {
		g, dice := newGame(), rand.New(rand.NewPCG(seed, 0))
		model := society{allies: graph{}, needs: graph{}}
		saved, checkpoints := model.clone(), snapshot.NewCheckpoints(g.Group, 1)
		require.NoError(t, checkpoints.Take())
		for step := range 500 {
			for len(model.living) < 10 {
				model.living = append(model.living, g.Spawn())
			}
			a, b := model.living[dice.IntN(10)], model.living[dice.IntN(10)]
			switch pick := dice.IntN(24); {
			case pick < 5:
				g.allies.Link(a, b)
				model.setAlly(a, b, true)
			case pick < 7:
				require.Equal(t, model.allies[[2]entity.ID{a, b}], g.allies.Unlink(a, b))
				model.setAlly(a, b, false)
			case pick < 9:
				group.Set(g.Group, a, Allies{b})
				for _, former := range model.allies.ends(a, 0) {
					model.setAlly(a, former, false)
				}
				model.setAlly(a, b, true)
			case pick < 17:
				allowed := !model.needs.leads(b, a)
				require.Equal(t, allowed, g.needs.Link(a, b), "seed %d, step %d", seed, step)
				if allowed {
					model.needs[[2]entity.ID{a, b}] = true
				}
			case pick < 19:
				g.needs.Unlink(a, b)
				delete(model.needs, [2]entity.ID{a, b})
			case pick == 19:
				g.Despawn(a)
				model.despawn(a)
			case pick == 20:
				require.NoError(t, checkpoints.Take())
				saved = model.clone()
			case pick == 21:
				require.NoError(t, checkpoints.Restore(0))
				model = saved.clone()
			case pick == 22:
				g.Compact()
			}
			if dice.IntN(4) == 0 { // so that the index falls behind
				require.Len(t, model.living, g.Len(), "seed %d, step %d", seed, step)
				agree(t, model.living, model.allies, g.allies)
				agree(t, model.living, model.needs, g.needs)
			}
		}
	}
}

func agree(t *testing.T, living []entity.ID, want graph, got relation.Relation[entity.ID]) {
	for _, e := range living {
		require.Equal(t, want.ends(e, 0), slices.SortedFunc(got.Targets(e), entity.Compare))
		require.Equal(t, want.ends(e, 1), slices.Collect(got.Sources(e)))
	}
}
