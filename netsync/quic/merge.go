package quic

import (
	"context"
	"net"
	"sync"

	quicgo "github.com/quic-go/quic-go"
)

// merger joins what arrives on a connection's streams and as datagrams into one
// sequence of messages.
type merger struct {
	arrivals chan arrival
	closed   chan struct{}
	start    sync.Once
	readers  sync.WaitGroup
}

type arrival struct {
	msg []byte
	err error
}

func newMerger() *merger {
	return &merger{arrivals: make(chan arrival), closed: make(chan struct{})}
}

// receive starts the readers on its first call, each on a goroutine of its own.
func (m *merger) receive(limit int, readers ...func()) ([]byte, error) {
	m.start.Do(func() {
		for _, read := range readers {
			m.readers.Go(read)
		}
	})
	select {
	case a := <-m.arrivals:
		if len(a.msg) > limit {
			return nil, errTooLong(limit)
		}
		return a.msg, a.err
	case <-m.closed:
		return nil, net.ErrClosed
	}
}

func (m *merger) deliver(msg []byte, err error) {
	select {
	case m.arrivals <- arrival{msg, err}:
	case <-m.closed:
	}
}

func (m *merger) readOrdered(o *ordered, limit int) {
	for {
		msg, err := o.receive(limit)
		if bye := byeIn(err); bye != nil {
			m.deliver(bye, nil)
		}
		m.deliver(msg, err)
		if err != nil {
			return
		}
	}
}

func (m *merger) readDatagrams(session *quicgo.Conn) {
	for {
		msg, err := session.ReceiveDatagram(context.Background())
		if err != nil {
			return // readOrdered reports it
		}
		m.deliver(msg, nil)
	}
}

// close calls hangUp, which must make the readers fail, and waits for them.
func (m *merger) close(hangUp func() error) error {
	m.start.Do(func() {}) // no reader starts from now on
	close(m.closed)
	defer m.readers.Wait()
	return hangUp()
}
