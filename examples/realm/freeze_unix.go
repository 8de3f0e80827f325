//go:build unix

package main

import (
	"os"
	"syscall"
)

var freezeSignal, thawSignal os.Signal = syscall.SIGSTOP, syscall.SIGCONT
