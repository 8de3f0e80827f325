package netsync

import (
	"errors"
	"runtime"
	"sync"
	"time"
)

// linger is how long the other end has to read a bye and hang up.
const linger = time.Second

// run calls read, whose error ends the line, and returns the reason for the end
// once the connection is closed and the line's goroutines are gone.
func (l *line) run(read func() error) error {
	var helpers sync.WaitGroup
	written, hungUp, closed := make(chan struct{}), make(chan struct{}), make(chan struct{})
	helpers.Go(func() {
		defer close(written)
		l.write(closed)
	})
	if conn, ok := l.conn.Conn.(DatagramConn); ok {
		helpers.Go(func() { l.writeDatagrams(conn, closed) })
	}
	helpers.Go(func() {
		defer close(closed)
		if runtime.GOOS == "js" {
			// Nothing arrives while a JavaScript callback waits, and a browser sends what it has before it closes.
			l.closeAfter(written)
		} else {
			l.closeAfter(hungUp)
		}
	})
	err := read()
	l.end(err)
	if l.awaitHangUp(err) {
		close(hungUp)
	}
	helpers.Wait()
	return l.err()
}

// closeAfter closes the connection of a line that has ended, when done is closed or time is up.
func (l *line) closeAfter(done <-chan struct{}) {
	<-l.ended
	select {
	case <-done:
	case <-l.hurried:
	case <-time.After(l.grace):
	}
	select {
	case <-done:
	case <-time.After(linger):
	}
	_ = l.conn.closeWith(l.bye) // the reason is already known
}

// awaitHangUp discards messages until the other end is gone, since closing
// sooner could destroy the bye on its way. It returns false if it cannot tell.
func (l *line) awaitHangUp(last error) bool {
	for !l.unreadable {
		if _, bye := errors.AsType[*byeError](last); bye {
			return true
		}
		_, _, last = l.receive(maxSpare)
	}
	return !errors.Is(last, ErrLimit)
}

// end starts closing the line. The first reason counts, and the other end is
// told of it unless it came from there or from the transport.
func (l *line) end(reason error) { l.endWithGrace(reason, 0) }

// endWithGrace is end that leaves more time for what is queued.
func (l *line) endWithGrace(reason error, grace time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.reason != nil {
		return
	}
	l.reason, l.grace = reason, grace
	_, theirs := errors.AsType[*byeError](reason)
	if code, known := reasonCode(reason); known && !theirs {
		l.bye = newBye(code, reason)
		l.enqueue(outgoing{msg: l.bye.encode()})
	}
	close(l.ended)
}

// err returns why the line ended, or nil while it is open.
func (l *line) err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.reason
}
