package schedule

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/snapshot"
)

// ErrNotRecorded means that a recording starts after, or ends before, a tick.
var ErrNotRecorded = errors.New("the tick is not in the recording")

// rollbackPhase labels the record that undoes a failed tick.
const rollbackPhase = "rollback"

// Record saves the game to w and then appends what each phase changes, until stop
// is called or the run finishes. Changes made between frames are labelled with no
// phase, and the undoing of a failed tick with "rollback". Call it between frames.
// With snapshot.RecordFormat(2), most phases that change nothing get no record.
//
// A failure to record ends the recording. It goes to [Config.OnError] under the
// name "recorder", and stop returns it too.
func (a *App) Record(w io.Writer, opts ...snapshot.SaveOption) (stop func() error, err error) {
	a.enter("Record")
	defer a.leave()
	if a.recording != nil {
		mistake("the app is recording already; stop that first, or pass an io.MultiWriter")
	}
	recorder, err := snapshot.NewRecorder(w, a.group, opts...)
	if err != nil {
		return nil, err
	}
	r := &recording{recorder: recorder}
	a.recording = r
	return func() error {
		if a.recording == r {
			a.stopRecording()
		}
		return r.err
	}, nil
}

type recording struct {
	recorder *snapshot.Recorder
	err      error
	begun    bool   // some tick has a record of one of its phases
	tick     uint64 // the last that has
}

// note records the changes since the last note, if there is a recording.
func (a *App) note(phase string) {
	r := a.recording
	if r == nil || r.err != nil {
		return
	}
	// Replay stops at the first record of a tick, so that is written even if it is empty.
	beginsTick := (!r.begun || r.tick != a.record.Tick) && a.inTick(phase)
	if beginsTick {
		r.begun, r.tick = true, a.record.Tick
	}
	r.record(phase, beginsTick)
}

func (r *recording) record(phase string, evenIfEmpty bool) {
	defer func() {
		if cause := recover(); cause != nil { // of a marshaler or of the writer
			r.err = panicError(cause)
		}
	}()
	if evenIfEmpty {
		r.err = r.recorder.Record(phase)
	} else {
		r.err = store.Open(r.recorder).RecordChanges(phase)
	}
}

func (a *App) stopRecording() {
	a.note(a.phaseName)
	a.recording.recorder.Close()
	a.recording = nil
}

// reviewRecording ends a recording that has failed, or whose run is over. It is
// called outside ticks, so that a full disk undoes none.
func (a *App) reviewRecording(over bool) {
	r := a.recording
	if r == nil || r.err == nil && !over {
		return
	}
	a.stopRecording()
	if r.err != nil {
		a.failures = append(a.failures, &Error{System: "recorder", Tick: a.record.Tick, Err: r.err})
	}
}

// Replay makes the group what the recorded one was when that many ticks had ended
// and the next was about to start. No system runs. The game can go on from there,
// with the same handles, though the order of rows may differ from the original's.
//
// After an error the group is as far as the recording was good.
func (a *App) Replay(r io.Reader, tick uint64, opts ...snapshot.LoadOption) error {
	return a.replay("Replay", r, opts, func(p *snapshot.Player) error {
		if a.record.Tick > tick {
			return fmt.Errorf("schedule: %w: it starts at %d, after %d", ErrNotRecorded, a.record.Tick, tick)
		}
		for {
			next, err := p.Peek()
			switch {
			case err == nil && (next.Tick > tick || next.Tick == tick && a.inTick(next.Phase)):
				a.record.Install(&store.Batch{Tick: &tick})
				return nil
			case errors.Is(err, io.EOF) && a.record.Tick == tick:
				return nil
			case errors.Is(err, io.EOF):
				return fmt.Errorf("schedule: %w: it ends at %d, before %d", ErrNotRecorded, a.record.Tick, tick)
			}
			if _, err := p.Next(); err != nil {
				return err
			}
		}
	})
}

func (a *App) inTick(name string) bool {
	return slices.ContainsFunc(a.phases, func(p *phase) bool { return p.name == name && p.stage.inTick() })
}

// Changes replays all of a recording into the group, and returns each tick and
// phase in which e gained or lost the component or tag of that name, or its value
// changed. An entity's death is such a loss. An unknown name is [ErrMissing].
func (a *App) Changes(r io.Reader, e entity.ID, name string, opts ...snapshot.LoadOption) (changes []snapshot.Label, err error) {
	err = a.replay("Changes", r, opts, func(p *snapshot.Player) error {
		for {
			had := a.holds(e, name)
			label, err := p.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if has := a.holds(e, name); has != had || has && p.Touched(e, name) {
				changes = append(changes, label)
			}
		}
	})
	if err == nil && a.record.ComponentNamed(name) == nil && a.record.TagNamed(name) == nil {
		err = fmt.Errorf("schedule: %w: no component or tag is named %q", ErrMissing, name)
	}
	return changes, err
}

func (a *App) holds(e entity.ID, name string) bool {
	if c := a.record.ComponentNamed(name); c != nil {
		return c.Pointer(e) != nil
	}
	tag := a.record.TagNamed(name)
	return tag != nil && a.group.Alive(e) && tag.Members.Has(e.Index())
}

func (a *App) replay(method string, r io.Reader, opts []snapshot.LoadOption, play func(*snapshot.Player) error) error {
	a.enter(method)
	defer a.leave()
	player, err := snapshot.NewPlayer(r, a.group, opts...)
	if err != nil {
		return err
	}
	defer player.Close()
	defer a.record.KeepEvents()() // what watchers send in answer was sent when it was played
	return play(player)
}
