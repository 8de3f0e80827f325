package battle

import (
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/schedule"
)

const (
	cellSize = 20
	columns  = Width/cellSize + 1
	rows     = Height/cellSize + 1
)

// grid knows one unit of each team in each cell of the field. Survey fills it
// before anything reads it, so it need not be declared or saved.
type grid struct {
	cells *[rows][columns][Teams]entity.ID
}

func (g grid) cellAt(p Vec) *[Teams]entity.ID {
	p = p.onField()
	return &g.cells[int(p.Y)/cellSize][int(p.X)/cellSize]
}

// enemyAt returns a unit near p that is not of the team.
func (g grid) enemyAt(p Vec, team Team) (entity.ID, bool) {
	cell := g.cellAt(p)
	for other := team + 1; other < team+Teams; other++ {
		if enemy := cell[other%Teams]; !enemy.IsZero() {
			return enemy, true
		}
	}
	return entity.ID{}, false
}

func newGrid() grid { return grid{new([rows][columns][Teams]entity.ID)} }

// survey fills the grid afresh.
func survey(s *schedule.Setup) schedule.Func {
	units := join.New2[join.Read[Position], join.Read[Team]](s.Group)
	field := schedule.Resource[grid](s)
	return func(schedule.Time) error {
		clear(field.cells[:])
		for unit, row := range units.All() {
			position, team := row.Get()
			field.cellAt(position.Get().Vec)[team.Get()] = unit
		}
		return nil
	}
}
