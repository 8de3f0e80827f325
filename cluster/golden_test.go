//go:build !js

package cluster_test

import (
	"encoding/json"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/journal"
)

var writeGolden = flag.String("write-golden", "", "write a zone of the present format to this new `file`")

// storedMessage is one of a zone's stream or of its object store's.
type storedMessage struct {
	Sequence uint64
	Subject  string
	Data     []byte
}

// The golden zone has had two owners. It has a player, ann, and a hand-over of bob's hero to "y" that is under way.
func TestAZoneOfFormat1GoesOn(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/zone-1.json")
	require.NoError(t, err)
	var messages []storedMessage
	require.NoError(t, json.Unmarshal(text, &messages))
	s := newSite(t)
	_, err = s.js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "orrery-game-z"})
	require.NoError(t, err)
	first := slices.IndexFunc(messages, func(m storedMessage) bool { return strings.HasPrefix(m.Subject, "orrery.") })
	_, err = s.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "orrery-game-z", Subjects: []string{"orrery.game.z.log.*"}, FirstSeq: messages[first].Sequence})
	require.NoError(t, err)
	for _, m := range messages {
		_, err := s.js.Publish(t.Context(), m.Subject, m.Data)
		require.NoError(t, err)
	}

	z := s.zone("z", cluster.ZoneConfig{}, func(s *setup) { s.net.Timeout = short })
	y := s.zone("y", cluster.ZoneConfig{})
	y.until("the hero has arrived", func() bool { return y.coins() == 10 })
	z.until("ann's gateway is given up", func() bool { return len(z.left) == 1 })
	z.do(func() {
		z.assertWhole(t)
		assert.Equal(t, Diary{Startups: 1, Joins: []string{"ann"}, Leaves: []string{"ann"}, Said: []int{7}}, *z.diary())
	})
	assert.NotZero(t, s.gateway().player("bob").say(0).find("hero"))
}

func TestWriteGolden(t *testing.T) {
	if *writeGolden == "" {
		t.Skip("only with -write-golden")
	}
	s := newSite(t)
	config := cluster.ZoneConfig{Patience: patience, Journal: journal.Config{Interval: 10 * step}}
	slow := func(s *setup) { s.config.Step, s.entities = 10*step, 2 }
	require.NoError(t, s.zone("z", config, slow).settle().stop())
	z := s.zone("z", config, slow)
	s.gateway().player("ann").say(7)
	z.do(func() { z.spawnHero("hero"); z.move("hero", "y", "bob") })
	require.NoError(t, z.stop())

	var messages []storedMessage
	for _, name := range []string{"OBJ_orrery-game-z", "orrery-game-z"} {
		stream, err := s.js.Stream(t.Context(), name)
		require.NoError(t, err)
		state := stream.CachedInfo().State
		for sequence := state.FirstSeq; sequence <= state.LastSeq; sequence++ {
			m, err := stream.GetMsg(t.Context(), sequence)
			require.NoError(t, err)
			messages = append(messages, storedMessage{sequence, m.Subject, m.Data})
		}
	}
	file, err := os.OpenFile(*writeGolden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	require.NoError(t, err)
	encoder := json.NewEncoder(file)
	encoder.SetIndent("", " ")
	require.NoError(t, errors.Join(encoder.Encode(messages), file.Close()))
}
