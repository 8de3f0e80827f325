package netsync

const (
	// maxDatagram is a size that fits one packet on any path that QUIC runs on.
	maxDatagram = 1100
	// maxQueuedDatagrams is how many may wait for the transport. Later ones are lost.
	maxQueuedDatagrams = 64
)

// sendUnreliably queues a message that may be lost, and must not wait behind a large state.
func (l *line) sendUnreliably(msg []byte) {
	if l.datagrams == nil || len(msg) > maxDatagram {
		l.sendInPlaceOfDatagram(msg)
		return
	}
	select {
	case l.datagrams <- msg:
	default:
	}
}

// sendInPlaceOfDatagram loses the message if the line is full, as a network would.
func (l *line) sendInPlaceOfDatagram(msg []byte) {
	if l.backlog() < windowBytes {
		l.send(outgoing{msg: msg})
	}
}

func (l *line) writeDatagrams(conn DatagramConn, closed <-chan struct{}) {
	for {
		select {
		case <-closed:
			return
		case msg := <-l.datagrams:
			if guardSend(conn.SendDatagram, msg) == nil {
				l.sent.Add(int64(len(msg)))
			} else {
				l.sendInPlaceOfDatagram(msg)
			}
		}
	}
}
