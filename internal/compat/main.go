//go:build !js

// Command compat is a small game that .ci/compat builds twice: against a release and against
// the working tree. It may therefore use only what the oldest commit in .ci/released exports.
//
//	compat write DIR             plays the game and writes its files
//	compat open FILE             opens one of those files, and compares it with the game played here
//	compat play MODE SERVER      runs the program SERVER, and plays on it as a client
//	compat serve MODE            is that server
//
// A MODE is websocket or quic, followed by "+budget" for a server with views and a budget.
package main

import (
	"errors"
	"fmt"
	"os"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "write":
		return writeFiles(args[1])
	case len(args) == 2 && args[0] == "open":
		return openFile(args[1])
	case len(args) == 2 && args[0] == "serve":
		return serve(args[1])
	case len(args) == 3 && args[0] == "play":
		return play(args[1], args[2])
	}
	return errors.New("want write DIR, open FILE, play MODE SERVER or serve MODE")
}
