package snapshot

import (
	"io"
	"sync"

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
// see every shared entity die and every loaded one born; a watcher cannot load.
func Load(r io.Reader, g *group.Group, opts ...LoadOption) error {
	record, config := store.Open(g), newLoadConfig(opts)
	buffer := fileBuffers.Get().(*[]byte)
	defer fileBuffers.Put(buffer)
	config.leavePacked = true
	s, err := readStateInto(buffer, r, record, config)
	if err != nil {
		return public(err)
	}
	if s.partial {
		return public(failf(ErrSchema, "the file holds chosen entities and not a whole game; read it with snapshot.LoadPrefab"))
	}
	s.install(record)
	s.deliverReport(config)
	return nil
}

// fileBuffers holds *[]byte. The garbage collector empties it when loads are rare.
var fileBuffers = sync.Pool{New: func() any { return new([]byte) }}

// readState stages the snapshot that is all of r, and leaves g as it is.
func readState(r io.Reader, g *store.Group, config *loadConfig) (*state, error) {
	return readStateInto(new([]byte), r, g, config)
}

func readStateInto(buffer *[]byte, r io.Reader, g *store.Group, config *loadConfig) (*state, error) {
	f, err := savefile.ReadInto(buffer, r, config.limits)
	if err != nil {
		return nil, err
	}
	if err := savefile.ExpectEnd(r); err != nil {
		return nil, err
	}
	return stageFile(f, g, config)
}

func (s *state) deliverReport(config *loadConfig) {
	if config.report != nil {
		*config.report = s.report
	}
}
