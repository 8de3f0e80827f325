package main

import (
	"errors"
	"io"

	"github.com/orrery/orrery/examples/arena/battle"
)

func playInBrowsers(io.Writer, battle.Config) error {
	return errors.New("-serve cannot listen under js/wasm; run the arena natively")
}
