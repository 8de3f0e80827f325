package snapshot

import (
	"io"
	"sync"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// Load replaces the shared state of g with the snapshot that is all of r, or
// returns an error and changes nothing. Handles, row order and the allocator
// come back as they were saved.
//
// Local entities and undeclared or transient resources stay. Keys, queries,
// bundles and tag sets stay valid. Event channels are emptied. Watchers and logs
// see every shared entity die and every loaded one born. What watchers do about
// the entities that die goes with the old state; what they do about the loaded ones
// stays, unless [Exact] is given. Load panics in a watcher, and while a declared
// resource is lent.
func Load(r io.Reader, g *group.Group, opts ...LoadOption) error {
	_, err := load(r, store.Open(g), newLoadConfig(opts), store.Loading)
	return err
}

// LoadAt is [Load] that also returns the cursor given to [WithCursor], or the zero
// cursor. Pass that to delta.StartAt.
func LoadAt(r io.Reader, g *group.Group, opts ...LoadOption) (delta.Cursor, error) {
	config := newLoadConfig(opts)
	config.wantCursor = true
	return load(r, store.Open(g), config, store.Loading)
}

// Exact has a load give the saved state and no more: it drops what watchers do to
// shared entities, declared resources and events in answer. They can still keep local
// entities and transient components up to date.
func Exact() LoadOption { return loadOption(func(c *loadConfig) { c.exact = true }) }

// load installs the snapshot that is all of r, or for a replay the one at its front.
func load(r io.Reader, g *store.Group, config *loadConfig, cause store.Cause) (cursor delta.Cursor, err error) {
	g.RefuseOverwrite("snapshot", "load a snapshot", true)
	buffer := fileBuffers.Get().(*[]byte)
	defer fileBuffers.Put(buffer)
	config.leavePacked = true
	f, err := savefile.ReadInto(buffer, r, config.limits)
	if err == nil && cause != store.Replaying {
		err = savefile.ExpectEnd(r)
	}
	if err == nil && f.Partial {
		err = failf(ErrSchema, "the file holds chosen entities and not a whole game; read it with snapshot.LoadPrefab")
	}
	if err == nil && config.wantCursor && f.Cursor != nil {
		err = cursor.UnmarshalCBOR(f.Cursor)
	}
	var s *state
	if err == nil {
		s, err = stageFile(f, g, config)
	}
	if err == nil {
		err = s.checkLinks(g)
	}
	if err != nil {
		return delta.Cursor{}, public(err)
	}
	s.deliverReport(config)
	s.install(g, cause, config.exact)
	return cursor, nil
}

// fileBuffers holds *[]byte. The garbage collector empties it when loads are rare.
var fileBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *state) deliverReport(config *loadConfig) {
	if config.report != nil {
		*config.report = s.report
	}
}
