package workload

import (
	"bytes"
	"errors"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/snapshot"
)

const stateSize = 100_000

var states = []Workload{
	{"save", stateSize, 35, saving},
	{"load", stateSize, 70, loading},
	{"capture, all moved", stateSize, 20, capturing},
	{"apply, all moved", stateSize, 30, applying},
}

// scattered returns a group of n bodies with random values.
func scattered(n int) *group.Group {
	g, random := newGroup(), Seeded()
	bodies := group.NewBundle[Body](g)
	for range n {
		bodies.Spawn(Body{Position{random.Float64(), random.Float64()}, Velocity{random.Float64(), random.Float64()}})
	}
	return g
}

func saving(n int) Case {
	var file bytes.Buffer
	var err error
	g := scattered(n)
	return Case{
		Run: func() {
			file.Reset()
			err = errors.Join(err, snapshot.Save(&file, g))
		},
		Check: func(int) error {
			loaded := newGroup()
			return errors.Join(err, snapshot.Load(&file, loaded), delta.Compare(g, loaded))
		},
	}
}

func loading(n int) Case {
	var file bytes.Buffer
	g, loaded := scattered(n), newGroup()
	err := snapshot.Save(&file, g)
	return Case{
		Run:   func() { err = errors.Join(err, snapshot.Load(bytes.NewReader(file.Bytes()), loaded)) },
		Check: func(int) error { return errors.Join(err, delta.Compare(g, loaded)) },
	}
}

// link is a source of n spots and a replica that follows it.
type link struct {
	server, client *group.Group
	entities       []entity.ID
	spots          *join.Query1[Spot]
	source         *delta.Source
	replica        *delta.Replica
	cursor         delta.Cursor
	data           []byte
	err            error
}

func newLink(n int) *link {
	l := &link{server: newGroup(), client: newGroup()}
	l.entities = l.server.SpawnN(n, Spot{})
	l.spots, l.source, l.replica = join.New1[Spot](l.server), delta.NewSource(l.server), delta.NewReplica(l.client)
	l.capture()
	l.apply()
	return l
}

func (l *link) moveAll() {
	for e, row := range l.spots.All() {
		row.Get().X += 0.37 * float32(e.Index()%7+1)
		row.Get().Y -= 0.11 * float32(e.Index()%5+1)
	}
	l.server.Step()
}

func (l *link) capture() {
	var err error
	l.source.Trim(l.cursor)
	l.data, l.cursor, err = l.source.AppendSince(l.data[:0], l.cursor)
	l.err = errors.Join(l.err, err)
}

func (l *link) apply() {
	if l.replica.Cursor() != l.cursor {
		l.err = errors.Join(l.err, l.replica.Apply(l.data))
	}
}

func (l *link) check(int) error {
	l.apply()
	return errors.Join(l.err, delta.Compare(l.server, l.client))
}

func capturing(n int) Case {
	l := newLink(n)
	return Case{Prepare: func() { l.apply(); l.moveAll() }, Run: l.capture, Check: l.check}
}

func applying(n int) Case {
	l := newLink(n)
	return Case{Prepare: func() { l.moveAll(); l.capture() }, Run: l.apply, Check: l.check}
}

func captureQuiet(n int) Case {
	l := newLink(n)
	return Case{Prepare: l.apply, Run: l.capture, Check: l.check}
}
