package snapshot

import (
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// SaveOption adjusts how a snapshot is written.
type SaveOption interface{ applySave(*saveConfig) }

// LoadOption adjusts how a snapshot is read.
type LoadOption interface{ applyLoad(*loadConfig) }

type saveConfig struct {
	limits       savefile.Limits
	compress     bool
	format       uint64 // the oldest that may be written
	header       *savefile.Value
	cursor       []byte // one CBOR item, for a recording
	recordFormat int
	err          error // of an option
}

type loadConfig struct {
	limits     savefile.Limits
	dropped    map[typeName]bool
	report     *Report
	exact      bool
	wantCursor bool
	// leavePacked lets columns that need no conversion stay in the file's bytes
	// until they are placed. It suits a caller that never looks at their values.
	leavePacked bool
}

type (
	saveOption func(*saveConfig)
	loadOption func(*loadConfig)
)

func (o saveOption) applySave(c *saveConfig) { o(c) }
func (o loadOption) applyLoad(c *loadConfig) { o(c) }

func newSaveConfig(opts []SaveOption) *saveConfig {
	c := &saveConfig{recordFormat: 1}
	for _, opt := range opts {
		opt.applySave(c)
	}
	c.limits = c.limits.WithDefaults()
	return c
}

func newLoadConfig(opts []LoadOption) *loadConfig {
	c := &loadConfig{dropped: map[typeName]bool{}}
	for _, opt := range opts {
		opt.applyLoad(c)
	}
	c.limits = c.limits.WithDefaults()
	return c
}

// Compress makes the file smaller and slower to write and read. Loading detects it.
func Compress() SaveOption { return saveOption(func(c *saveConfig) { c.compress = true }) }

// Limits bounds a snapshot, and is both a [SaveOption] and a [LoadOption]. What
// is saved under some limits loads under the same ones. A zero field stands for
// its default.
type Limits struct {
	Bytes        int64 // of the file; 4 GiB
	Decompressed int64 // bytes that a compressed file grows to, and all values of older types; 4 GiB
	Entities     int   // 67,108,864
	Index        int   // the highest index of a handle; 67,108,864
	Depth        int   // levels of structs, slices and maps in one value; 10,000, and at most 200,000
	TagBytes     int64 // memory for the tags, each at a bit for every index; 256 MiB
	// Memory is the bytes that a load may take: the file, its entities and its values.
	// By default that is 16 times Bytes, or Decompressed if the file is compressed.
	Memory int64
}

func (l Limits) applySave(c *saveConfig) { c.limits = savefile.Limits(l) }
func (l Limits) applyLoad(c *loadConfig) { c.limits = savefile.Limits(l) }

// DropComponents loads a file without the components that it has under these names.
func DropComponents(names ...string) LoadOption { return drop(store.AsComponent, names) }

// DropResources loads a file without the resources that it has under these names.
func DropResources(names ...string) LoadOption { return drop(store.AsResource, names) }

// DropTags loads a file without the tags that it has under these names. Unknown
// tags are otherwise created.
func DropTags(names ...string) LoadOption { return drop(store.AsTag, names) }

func drop(role store.Role, names []string) LoadOption {
	return loadOption(func(c *loadConfig) {
		for _, name := range names {
			c.dropped[typeName{role, name}] = true
		}
	})
}

// ReportTo has a successful load replace *r with what it adapted.
func ReportTo(r *Report) LoadOption { return loadOption(func(c *loadConfig) { c.report = r }) }
