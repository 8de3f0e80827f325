package level

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// Level is a file that has been read, with its instances unfolded. It never changes,
// so goroutines may share it, and it suits every group that declares its types.
type Level struct {
	prefab *snapshot.Prefab
	names  []string // sorted, as the prefab's entities are
}

// Load reads a level and the prefabs that it names, whose paths start at the top of
// fsys. A path to a folder stands for the files in it that end in ".entity.json".
// Load only reads g, for its types. A mistake in a file is an [*Error].
func Load(fsys fs.FS, path string, g *group.Group, opts ...Option) (*Level, error) {
	l := openLibrary(fsys, g, opts)
	d, err := l.level(fsys, path)
	if err != nil {
		return nil, public(err)
	}
	level, err := l.build(d, g, nil)
	return level, public(err)
}

// Import spawns the entities in the order of their names, as snapshot.Prefab.Import does.
func (l *Level) Import(g *group.Group) (Instance, error) {
	return l.ImportWith(g, snapshot.ImportOptions{})
}

// ImportWith is [Level.Import] with options.
func (l *Level) ImportWith(g *group.Group, options snapshot.ImportOptions) (Instance, error) {
	instance, err := l.prefab.ImportWith(g, options)
	return Instance{instance, l.names}, err
}

// Instance is the entities that one import of a level created.
type Instance struct {
	snapshot.Instance
	names []string
}

// Named returns the entity with a name such as "gate", or "tower/gun" for a part of an
// instance. It returns the zero ID if the level has none.
func (in Instance) Named(name string) entity.ID { return in.Of(handleOf(in.names, name)) }

// Option adjusts how a level is read.
type Option interface{ apply(*config) }

type config struct {
	limits  Limits
	dropped []string
}

// Limits is an [Option] that bounds a level. A zero field stands for its default.
type Limits struct {
	Bytes    int   // of text, with a prefab counted for each of its instances; 256 MiB
	Entities int   // with the parts of instances; 1,048,576
	Memory   int64 // that reading takes, closely and not exactly; 4 GiB
}

func (l Limits) apply(c *config) { c.limits = l }

func (l Limits) withDefaults() Limits {
	if l.Bytes < 0 || l.Entities < 0 || l.Memory < 0 {
		panic(fmt.Sprintf("level: the limits %+v may not be negative", l))
	}
	return Limits{min(cmp.Or(l.Bytes, 256<<20), math.MaxInt-1), cmp.Or(l.Entities, 1<<20), cmp.Or(l.Memory, 4<<30)}
}

// Drop reads a level without the components and tags that it has under these names.
func Drop(names ...string) Option { return dropOption(slices.Clone(names)) }

type dropOption []string

func (o dropOption) apply(c *config) { c.dropped = append(c.dropped, o...) }

func openLibrary(fsys fs.FS, g *group.Group, opts []Option) *library {
	var c config
	for _, opt := range opts {
		opt.apply(&c)
	}
	limits := c.limits.withDefaults()
	return newLibrary(newVocabulary(store.Open(g), c.dropped), limits, readFrom(fsys, limits.Bytes))
}
