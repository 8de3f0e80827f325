package netsync

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/wire"
)

// maxSpare is the size of the largest buffer that a line keeps for reuse.
const maxSpare = 64 << 10

// line puts goroutines and a queue around a Conn, so that the game loop can
// send and hang up without waiting.
type line struct {
	conn           guarded
	datagrams      chan []byte // nil unless conn is a DatagramConn
	lossy          LossyConn   // conn, if it is one
	sent, received atomic.Int64
	wake           chan struct{} // tells the writer of a new message
	hurried        chan struct{} // cuts the grace short
	ended          chan struct{} // closed when reason is set
	frame          []byte        // where the writer puts a state together
	unreadable     bool          // Receive has failed; for the reader only

	mu     sync.Mutex
	queue  []outgoing
	queued int // bytes that the writer has yet to finish with
	spare  []byte
	reason error
	bye    *bye          // nil if the other end is not told the reason
	grace  time.Duration // that it has to read all, before linger
}

type outgoing struct {
	msg []byte
	// A state has only its delta in msg, which other lines may share.
	head     state
	protocol uint64
	state    bool
	final    bool   // it must arrive
	owned    bool   // msg is from buffer
	rework   rework // nil if the delta goes as it is
}

func (o *outgoing) size() int {
	if !o.state {
		return len(o.msg)
	}
	var room [usualStateHead]byte
	return len(o.head.appendHead(room[:0], kindState, o.protocol)) + len(o.msg)
}

// replaceable reports whether a later state can take its place.
func (o outgoing) replaceable() bool { return o.state && !o.final }

func newLine(conn Conn) *line {
	lossy, _ := conn.(LossyConn)
	l := &line{conn: guarded{conn}, lossy: lossy, wake: make(chan struct{}, 1), hurried: make(chan struct{}, 1), ended: make(chan struct{})}
	if _, ok := conn.(DatagramConn); ok {
		l.datagrams = make(chan []byte, maxQueuedDatagrams)
	}
	return l
}

// receive returns the next message after its kind. A bye is returned as an error.
func (l *line) receive(limit int) (kind uint64, r wire.Reader, err error) {
	msg, err := l.conn.Receive(limit)
	if err != nil {
		l.unreadable = true
		return 0, r, err
	}
	l.received.Add(int64(len(msg)))
	r = wire.NewReader(msg)
	if kind = r.Uint(); r.Err() != nil {
		return 0, r, finish(&r)
	}
	if kind == kindBye {
		return 0, r, readBye(r.Rest())
	}
	return kind, r, nil
}

// write returns when the line has ended and all that was queued is sent, or cannot be.
func (l *line) write(closed <-chan struct{}) {
	var batch []outgoing
	for last := false; !last; {
		select {
		case <-l.wake:
		case <-l.ended:
		}
		l.mu.Lock()
		batch, l.queue, last = l.queue, batch[:0], l.reason != nil
		l.mu.Unlock()
		for _, out := range batch {
			if err := l.transmit(out); err != nil {
				l.endAfterWriteError(err, closed)
				return
			}
		}
		clear(batch)
	}
}

// endAfterWriteError gives the reader time to find a bye, which says more than err.
func (l *line) endAfterWriteError(err error, closed <-chan struct{}) {
	timer := time.NewTimer(linger)
	defer timer.Stop()
	select {
	case <-timer.C:
		l.end(err)
	case <-closed:
	}
}

// message puts a queued message together.
func (l *line) message(out outgoing) (msg []byte, err error) {
	if !out.state {
		return out.msg, nil
	}
	kind, body := uint64(kindState), out.msg
	if out.rework != nil {
		if kind, body, err = out.rework(); err != nil {
			return nil, err
		}
	}
	msg = append(out.head.appendHead(l.frame[:0], kind, out.protocol), body...)
	if cap(msg) <= maxSpare {
		l.frame = msg
	}
	return msg, nil
}

func (l *line) transmit(out outgoing) error {
	msg, err := l.message(out)
	l.sent.Add(int64(len(msg) - out.size()))
	switch {
	case err != nil:
		l.end(err)
		err = nil // the connection is sound, and can carry the reason
	case out.replaceable() && l.lossy != nil:
		err = guardSend(l.lossy.SendLatest, msg)
	default:
		err = guardSend(l.conn.Send, msg)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queued -= out.size()
	if out.owned && cap(out.msg) <= maxSpare {
		l.spare = out.msg[:0]
	}
	return err
}

// buffer returns an empty buffer for a state, if possible a used one.
func (l *line) buffer() (buf []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	buf, l.spare = l.spare, nil
	return buf
}

// send queues a message, unless the line has ended.
func (l *line) send(out outgoing) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reason != nil {
		return
	}
	if out.replaceable() && l.lossy != nil {
		l.dropQueuedState()
	}
	l.enqueue(out)
}

// dropQueuedState keeps a congested line from spending its time on old news.
func (l *line) dropQueuedState() {
	if at := slices.IndexFunc(l.queue, outgoing.replaceable); at >= 0 {
		size := l.queue[at].size()
		l.queue, l.queued = slices.Delete(l.queue, at, at+1), l.queued-size
		l.sent.Add(-int64(size))
	}
}

func (l *line) enqueue(out outgoing) {
	l.queue = append(l.queue, out)
	size := out.size()
	l.queued += size
	l.sent.Add(int64(size))
	signal(l.wake)
}

// backlog returns how many bytes wait to be written.
func (l *line) backlog() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.queued
}

// signal wakes whoever waits on a channel of capacity one, now or next.
func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
