// Predict moves the local player at once, over a slow and lossy link, and
// corrects it when the server disagrees.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
)

const (
	steps = 30
	frame = time.Second / 30
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	link := &netsync.Link{Seed: 1, Loss: 0.1, Delay: 80 * time.Millisecond, Jitter: 20 * time.Millisecond}
	s := newServer()
	defer s.Close()
	c := newClient(link.Dialer(s.Server))
	defer c.Close()

	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(frame) {
		pressed := c.inputs < steps && c.press(1)
		if err := errors.Join(c.frame(), s.tick()); err != nil {
			return err
		}
		predicted, _ := group.Get[Predicted](c.group, c.me)
		confirmed, _ := group.Get[Player](c.group, c.me)
		if pressed && c.inputs%5 == 0 {
			fmt.Fprintf(out, "after %2d steps: drawn at %2d, confirmed at %2d\n", c.inputs, predicted.X, confirmed.X)
		}
		if confirmed.LastInput == steps {
			fmt.Fprintf(out, "at rest: drawn at %d, confirmed at %d, corrected by %v\n", predicted.X, confirmed.X, c.corrections)
			return nil
		}
	}
	return errors.New("the server never confirmed the last step")
}
