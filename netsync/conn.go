package netsync

import "context"

// Conn carries whole messages both ways, once each and in order. It is all that
// a transport must provide. One goroutine sends, one receives, and any may close.
type Conn interface {
	// Send sends a message. It may block, and does not keep msg.
	Send(msg []byte) error
	// Receive waits for a message, which then belongs to the caller. One of more
	// than limit bytes is not read into memory but gives an error that wraps
	// [ErrLimit]. Receive is not called again after an error.
	Receive(limit int) ([]byte, error)
	// Close ends the connection at once and unblocks Send and Receive. It may be
	// called more than once.
	Close() error
	// RemoteAddr names the other end, for people.
	RemoteAddr() string
}

// LossyConn is a Conn that can give up on a message once there is a newer one.
// A server sends its states that way, so that a lost packet delays nothing.
type LossyConn interface {
	Conn
	// SendLatest is Send for a message that may overtake or be overtaken by any
	// other, and may be lost if SendLatest is called again.
	SendLatest(msg []byte) error
}

// DatagramConn is a Conn that can send a short message without sending it again.
// Unreliable events go that way. The other end gets them from Receive.
type DatagramConn interface {
	Conn
	// SendDatagram is Send for a message of at most 1,100 bytes that may be lost, or
	// overtake or be overtaken by any other. It is called from a goroutine of its own.
	// After an error the message goes by Send.
	SendDatagram(msg []byte) error
}

// reasonConn is a Conn whose way of closing can carry the reason, for when the bye
// is stuck behind other messages. The other end's Receive should return it as a bye.
type reasonConn interface {
	Conn
	// CloseWithReason is Close with the two items of a bye.
	CloseWithReason(reason int, detail string) error
}

// sleepyConn is a client's Conn on a platform that stops the game loop of a program
// which is out of sight, as a browser does. A client that is asleep stays connected.
type sleepyConn interface {
	Conn
	// Asleep reports whether the game loop is being held back. The goroutine that receives calls it.
	Asleep() bool
}

func isAsleep(conn Conn) bool {
	sleepy, ok := conn.(sleepyConn)
	return ok && sleepy.Asleep()
}

// Dialer makes a client's connection. The context covers only the dialing.
type Dialer func(ctx context.Context) (Conn, error)

// guarded turns a transport's panics into errors, since they happen on goroutines
// where the game cannot recover.
type guarded struct{ Conn }

func (g guarded) Receive(limit int) (msg []byte, err error) {
	defer catch(&err, "netsync: the connection's Receive")
	return g.Conn.Receive(limit)
}

func (g guarded) Close() error { return g.closeWith(nil) }

// closeWith passes on a bye, if there is one and the transport can.
func (g guarded) closeWith(b *bye) (err error) {
	defer catch(&err, "netsync: the connection's Close")
	if conn, ok := g.Conn.(reasonConn); ok && b != nil {
		return conn.CloseWithReason(b.code, b.detail)
	}
	return g.Conn.Close()
}

func guardSend(send func([]byte) error, msg []byte) (err error) {
	defer catch(&err, "netsync: the connection's Send")
	return send(msg)
}

func guardDial(ctx context.Context, dial Dialer) (conn Conn, err error) {
	defer catch(&err, "netsync: the Dialer")
	return dial(ctx)
}
