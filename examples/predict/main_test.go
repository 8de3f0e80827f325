package main

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePlayerMovesAtOnceAndIsCorrectedOnlyForTheTrap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out))
		assert.Contains(t, out.String(), "after  5 steps: drawn at  5, confirmed at  0")
		assert.Contains(t, out.String(), "at rest: drawn at 25, confirmed at 25, corrected by [-5]")
	})
}
