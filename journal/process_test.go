//go:build unix

package journal_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/journal"
	"github.com/orrery/orrery/journal/disk"
)

const folderVariable = "ORRERY_TEST_JOURNAL"

// inChild returns the folder if this process was started by startChild.
func inChild() (folder string, ok bool) { return os.LookupEnv(folderVariable) }

// startChild runs the same test in another process.
func startChild(t *testing.T, folder string) (*exec.Cmd, *bufio.Scanner) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
	child.Env, child.Stderr = append(os.Environ(), folderVariable+"="+folder), os.Stderr
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	return child, bufio.NewScanner(output)
}

func TestAfterAKillAtAnyMomentNoSafeTickIsLost(t *testing.T) {
	if folder, ok := inChild(); ok {
		fmt.Println(0)
		g, j := start(t, disk.Folder(folder), journal.Config{Interval: time.Millisecond, FoldAfter: 2 << 10})
		for {
			play(g)
			require.NoError(t, j.Commit())
			tick, _ := j.Durable()
			fmt.Println(tick)
			time.Sleep(300 * time.Microsecond)
		}
	}
	folder, random, durable := t.TempDir(), rand.New(rand.NewPCG(1, 2)), uint64(0)
	for round := range 24 {
		child, lines := startChild(t, folder)
		readUntil := func(tick uint64) {
			for lines.Scan() {
				reported, err := strconv.ParseUint(lines.Text(), 10, 64)
				require.NoError(t, err)
				durable = max(durable, reported)
				if reported >= tick {
					return
				}
			}
		}
		if round%3 == 2 { // while it recovers, or writes its first snapshot
			readUntil(0)
		} else {
			readUntil(durable + 1 + random.Uint64N(40))
			_, err := journal.Open(disk.Folder(folder), newGame(), journal.Config{})
			require.ErrorIs(t, err, journal.ErrLocked, "a second process")
		}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		require.NoError(t, child.Process.Kill())
		readUntil(1 << 62)
		require.ErrorContains(t, child.Wait(), "killed")

		g := newGame()
		recovery, err := recovered(folder, g, journal.Config{})
		require.NoError(t, err)
		require.NoError(t, recovery.Damage)
		require.GreaterOrEqual(t, recovery.Tick, durable)
		requireWhole(t, g)
		durable = recovery.Tick
	}
	assert.Greater(t, durable, uint64(200))
}

// A limit on the size of files makes the system itself break off a write in the middle.
func TestAWriteThatTheSystemBreaksOffIsMadeAgain(t *testing.T) {
	folder, ok := inChild()
	if !ok {
		child, lines := startChild(t, t.TempDir())
		for lines.Scan() {
			t.Log(lines.Text())
		}
		require.NoError(t, child.Wait())
		return
	}
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 5000, Max: usual.Max}))
	g, j := start(t, disk.Folder(folder), journal.Config{Interval: time.Millisecond})
	for j.Status().Err == nil {
		play(g)
		require.NoError(t, j.Commit())
		for j.Status().Waiting > 0 && j.Status().Err == nil {
			time.Sleep(time.Millisecond)
		}
	}
	assert.ErrorIs(t, j.Status().Err, syscall.EFBIG)
	assert.True(t, requireRecovers(t, copyOf(t, folder), durableTick(t, j)).Torn)

	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
	playSafely(t, g, j, 2)
	require.NoError(t, j.Close())
	assert.False(t, requireRecovers(t, folder, g.Tick()).Torn)
}
