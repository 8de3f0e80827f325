package sim

import (
	"bytes"
	"fmt"

	"github.com/orrery/orrery/snapshot"
)

// The server records every frame. A replay gives the recorded state, whatever watchers do.
type recording struct {
	*sim
	file     *bytes.Buffer
	recorder *snapshot.Recorder
	last     *model // as of the last record
	hash     uint64 // likewise
}

func init() {
	register(func(s *sim) {
		r := &recording{sim: s}
		s.started = append(s.started, r.begin)
		s.frameEnd = append(s.frameEnd, r.record)
		s.jumped = append(s.jumped, func(how jump) {
			if how == restarted {
				r.recorder = nil
			}
		})
		s.actions = append(s.actions, action{"replay elsewhere", 1, r.replayElsewhere}, action{"replay on the server", 1, r.replayHere})
	})
}

func (r *recording) begin() {
	var err error
	r.file = new(bytes.Buffer)
	r.recorder, err = snapshot.NewRecorder(r.file, r.server.Group, snapshot.RecordFormat(2-int(r.server.Tick()/7%2)))
	r.must(err, "NewRecorder")
	r.remember()
}

func (r *recording) record() {
	if r.recorder == nil {
		r.begin()
		return
	}
	r.must(r.recorder.Record("frame"), "Record")
	r.remember()
}

func (r *recording) remember() {
	var err error
	r.hash, err = snapshot.Hash(r.server.Group)
	r.must(err, "Hash")
	r.last = r.model.clone()
}

func (r *recording) replayInto(n *node) {
	r.must(snapshot.Replay(bytes.NewReader(r.file.Bytes()), n.Group), "Replay")
	clear(r.spawned)
	r.compare(n, r.last)
	hash, err := snapshot.Hash(n.Group)
	if err == nil && hash != r.hash {
		err = fmt.Errorf("got %x, want %x", hash, r.hash)
	}
	r.must(err, "the hash of a replay")
}

func (r *recording) replayElsewhere() { r.replayInto(r.newNode("the replay", authority)) }

func (r *recording) replayHere() {
	if r.recorder != nil {
		r.recorder.Close()
		r.recorder = nil
	}
	r.replayInto(r.server)
	r.jump(loaded, r.last)
}
