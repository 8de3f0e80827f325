package journal

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/orrery/orrery/snapshot"
)

// Errors of this package wrap one of these, one of package snapshot, or one of the storage.
var (
	// ErrLocked means that the storage has another writer.
	ErrLocked = errors.New("the journal has another writer")
	// ErrBehind means that the storage is too slow or keeps failing, so that
	// [Config.Backlog] or [Config.MaxLag] has been reached.
	ErrBehind = errors.New("the storage is behind")
	// ErrDamaged means that something which was safely stored is missing or has changed.
	ErrDamaged = errors.New("the journal is damaged")
	// ErrClosed means that the journal has been closed.
	ErrClosed = errors.New("the journal is closed")
)

// Config adjusts a journal. The zero value of each field stands for its default.
type Config struct {
	// Interval is the least time from one write to the next. The commits in between
	// share one. The default is 50 ms.
	Interval time.Duration
	// Backlog is how many bytes may wait for the storage, besides the last commit and
	// one snapshot. The default is 64 MiB.
	Backlog int
	// MaxLag is how long a commit may wait for the storage. The default is 5 s.
	MaxLag time.Duration
	// FoldAfter is the size in bytes at which a log is folded into a snapshot. The
	// default is eight times the last snapshot, and at least 4 MiB.
	FoldAfter int64
	// Limits bound each snapshot and each commit, on the way in and on the way out.
	Limits snapshot.Limits
	// Load has options for recovery, such as snapshot.DropComponents and snapshot.ReportTo.
	Load []snapshot.LoadOption
	// Replace starts from the group as it is, in place of what the storage holds.
	Replace bool
	// Salvage recovers the last tick before a damaged entry, where Open would fail.
	// The ticks after it are lost for good.
	Salvage bool
}

func (c Config) withDefaults() Config {
	if c.Interval < 0 || c.Backlog < 0 || c.MaxLag < 0 || c.FoldAfter < 0 {
		panic(fmt.Sprintf("journal: Interval %v, Backlog %d, MaxLag %v and FoldAfter %d may not be negative", c.Interval, c.Backlog, c.MaxLag, c.FoldAfter))
	}
	c.Interval = cmp.Or(c.Interval, 50*time.Millisecond)
	c.Backlog = cmp.Or(c.Backlog, 64<<20)
	c.MaxLag = cmp.Or(c.MaxLag, max(5*time.Second, 4*c.Interval))
	return c
}

func (c Config) foldAfter(snapshotSize int64) int64 {
	return cmp.Or(c.FoldAfter, max(8*snapshotSize, 4<<20))
}

func public(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("journal: %w", err)
}
