//go:build !unix && !js

package main

import "os"

// This system cannot freeze a process.
var freezeSignal, thawSignal os.Signal
