package ws

import (
	"fmt"

	"github.com/orrery/orrery/netsync"
)

const subprotocol = "orrery"

var errText = fmt.Errorf("%w: it is text", netsync.ErrProtocol)

func errTooLong(limit int) error {
	return fmt.Errorf("%w: a message of more than %d bytes", netsync.ErrLimit, limit)
}
