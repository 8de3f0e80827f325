package atomicfile

import (
	"errors"
	"io/fs"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARenameIsTriedAgainWhileTheFileIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rename := func(heldFor time.Duration, failure error) (time.Duration, error) {
			start := time.Now()
			err := retry(func() error {
				if time.Since(start) < heldFor {
					return failure
				}
				return nil
			}, func(err error) bool { return errors.Is(err, fs.ErrPermission) })
			return time.Since(start), err
		}
		_, err := rename(time.Second, fs.ErrPermission)
		require.NoError(t, err)

		took, err := rename(time.Hour, fs.ErrPermission)
		require.ErrorIs(t, err, fs.ErrPermission)
		assert.InDelta(t, 2, took.Seconds(), 0.1)

		took, err = rename(time.Hour, fs.ErrNotExist)
		require.ErrorIs(t, err, fs.ErrNotExist)
		assert.Zero(t, took)
	})
}
