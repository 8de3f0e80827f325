//go:build !js

package main

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheJavaScriptClientJoinsDecodesTheStateAndSendsAnEvent(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(".")))
	run := func(program string, args ...string) (string, error) {
		var output strings.Builder
		command := exec.CommandContext(ctx, program, args...)
		command.Dir, command.Stdout, command.Stderr = dir, &output, &output
		err := command.Run()
		return output.String(), err
	}
	output, err := run("npm", "install", "--omit=optional", "--ignore-scripts", "--no-audit", "--prefer-offline")
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("npm cannot install the client's packages: %v\n%s", err, output)
	}
	require.NoError(t, err, output)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- serve(ctx, listener) }()
	output, err = run("node", "client.js", "ws://"+listener.Addr().String()+"/play")
	cancel()
	require.ErrorIs(t, <-served, context.Canceled)
	require.NoError(t, err, output)

	const bare = `{"generation": 1, "components": {"position": {"X": 0, "Y": 0}}, "tags": []}`
	assert.JSONEq(t, `{
		"answer": {"built": {"Tower": 4294967300}},
		"entities": {
			"0": {"generation": 1, "tags": [], "components": {
				"name": "keep", "position": {"X": -1, "Y": 2}, "tower": {"Lit": true, "Guards": [7, -8]}}},
			"1": `+bare+`, "2": `+bare+`, "3": `+bare+`,
			"4": {"generation": 1, "tags": ["new"], "components": {
				"orrery.child_of": {"Parent": 4294967296}, "position": {"X": 3, "Y": 4.5}, "tower": {"Lit": false, "Guards": [0, 0]}}}
		},
		"resources": {"treasury": {"Gold": 90}}
	}`, output)
}
