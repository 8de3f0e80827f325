package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/orrery/orrery/internal/timeline"
	"github.com/orrery/orrery/internal/wire"
	"github.com/orrery/orrery/journal/disk"
	"github.com/orrery/orrery/snapshot"
)

// A journal is read without its lock, so the game may be writing it meanwhile.

// journalEntryStart is how a log begins; see docs/journal.cddl.
const journalEntryStart = "\x85\x1b"

var journalFile = regexp.MustCompile(`^(\d{8,18})\.(log|snapshot)$`)

// generationsIn returns those of a journal, in order. A folder is none without a snapshot.
func generationsIn(files []os.DirEntry) (generations []uint64) {
	hasSnapshot := false
	for _, file := range files {
		if match := journalFile.FindStringSubmatch(file.Name()); match != nil {
			generation, _ := strconv.ParseUint(match[1], 10, 64) // the pattern bounds it
			generations, hasSnapshot = append(generations, generation), hasSnapshot || match[2] == "snapshot"
		}
	}
	if !hasSnapshot {
		return nil
	}
	slices.Sort(generations)
	return slices.Compact(generations)
}

// journalPlace is how far a journal has been read into a timeline.
type journalPlace struct {
	timeline   *timeline.Timeline
	generation uint64
	entries    int    // that have been read of its log
	lastSum    uint32 // of the last of those
	damage     error  // the first that was passed over
}

// errOtherJournal means that the folder does not hold what was read from it before.
var errOtherJournal = errors.New("the journal has been replaced")

func (f *follower) readJournal(generations []uint64) (timeline.Content, error) {
	for _, generation := range generations {
		for _, ending := range [...]string{"snapshot", "log"} {
			_, _ = f.stamps.add(filepath.Join(f.path, fmt.Sprintf("%08d.%s", generation, ending))) // either may be missing
		}
	}
	place := &f.journal
	if place.timeline == nil || generations[len(generations)-1] < place.generation {
		*place = journalPlace{timeline: timeline.New(f.limits)}
	}
	var errLog error
	for _, generation := range generations {
		if generation < place.generation {
			continue
		}
		place.damage = cmp.Or(place.damage, errLog, inGeneration(generation, f.enter(generation)))
		errLog = inGeneration(generation, f.readLog(generation))
		if errors.Is(errLog, errOtherJournal) {
			*place = journalPlace{}
			return f.readJournal(generations)
		}
	}
	// The last log is read again next time, so a fault in reading it need not be kept.
	if !place.timeline.CanPlay() {
		place.damage = cmp.Or(place.damage, errLog)
	}
	if place.timeline.Last() < 0 {
		err := cmp.Or(place.damage, errors.New("the journal has no snapshot"))
		*place = journalPlace{}
		return timeline.Content{}, err
	}
	return timeline.Content{Timeline: place.timeline, Kind: timeline.OfJournal, Problem: cmp.Or(place.damage, errLog)}, nil
}

func inGeneration(generation uint64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("generation %d: %w", generation, err)
}

// enter reads the snapshot of a generation whose log is yet to be read. If that is
// damaged or is still being written, the log follows the one before it.
func (f *follower) enter(generation uint64) error {
	place := &f.journal
	if generation > place.generation {
		place.generation, place.entries = generation, 0
	}
	if place.entries > 0 {
		return nil
	}
	file, err := disk.Folder(f.path).ReadSnapshot(context.Background(), generation)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, err := timeline.ReadSnapshot(bufio.NewReader(file), f.limits)
	if err != nil {
		return fmt.Errorf("its snapshot: %w", err)
	}
	place.timeline.Begin(start)
	return nil
}

func (f *follower) readLog(generation uint64) error {
	place, position := &f.journal, 0
	for entry, err := range disk.Folder(f.path).Entries(context.Background(), generation) {
		switch {
		case errors.Is(err, snapshot.ErrTorn): // it is being written, or was never safe
			continue
		case errors.Is(err, fs.ErrNotExist): // it has just been removed
			return nil
		case err != nil:
			return err
		}
		position++
		if position == place.entries && wire.Checksum(0, entry) != place.lastSum {
			return errOtherJournal
		}
		if position <= place.entries {
			continue
		}
		if !place.timeline.CanPlay() {
			return nil
		}
		place.entries, place.lastSum = position, wire.Checksum(0, entry)
		if _, err := place.timeline.PlayAll(bytes.NewReader(entry)); err != nil {
			return err
		}
	}
	if position < place.entries {
		return errOtherJournal
	}
	return nil
}
