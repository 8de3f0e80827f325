package workload

import (
	"bytes"
	"runtime"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/snapshot"
)

// Size is a measurement in bytes.
type Size struct {
	Name    string
	Target  float64 // the most that it should be, or 0
	Measure func() (float64, error)
}

// Sizes returns the measurements in bytes.
func Sizes() []Size {
	return []Size{
		{"memory per entity at one million", 61, func() (float64, error) { return Memory(1_000_000) }},
		{"save, per entity", 38, func() (float64, error) { return savedBytes(scattered(stateSize)) }},
		{"save, per entity, rows shuffled in two members", 38, func() (float64, error) { return savedBytes(jumbled(stateSize)) }},
		{"delta, per moved entity when 1% move", 10, movedBytes},
		{"delta of a quiet tick", 48, quietBytes},
	}
}

// Memory returns the heap that each of n entities with two 16-byte components takes.
func Memory(n int) (float64, error) {
	before := heapInUse()
	g := scattered(n)
	used := heapInUse() - before
	return used / float64(n), Expect("entities", g.Len(), n)
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// jumbled returns n entities whose rows are in an unrelated order in each of two members.
func jumbled(n int) *group.Group {
	g := newGroup()
	entities := Shuffled(g.SpawnN(n))
	for _, e := range entities {
		group.Set(g, e, Position{})
	}
	for _, e := range Shuffled(entities) {
		group.Set(g, e, Drift(Unit))
	}
	return g
}

func savedBytes(g *group.Group) (float64, error) {
	var file bytes.Buffer
	err := snapshot.Save(&file, g)
	return float64(file.Len()) / stateSize, err
}

func movedBytes() (float64, error) {
	const moved = stateSize / 100
	l, random := newLink(stateSize), Seeded()
	for _, i := range random.Perm(stateSize)[:moved] {
		group.Set(l.server, l.entities[i], Spot{random.Float32(), random.Float32()})
	}
	l.server.Step()
	l.capture()
	return float64(len(l.data)) / moved, l.check(1)
}

func quietBytes() (float64, error) {
	l := newLink(stateSize)
	l.server.Step()
	l.capture()
	return float64(len(l.data)), l.check(1)
}
