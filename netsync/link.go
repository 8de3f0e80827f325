package netsync

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"time"
)

// resendDelay is added to a round trip before a Link sends a lost message again.
const resendDelay = 20 * time.Millisecond

// Link is a network in memory, for tests. Like QUIC it sends a lost message
// again a round trip later, unless that is a state and a newer one has been sent.
// The zero value is a perfect network. Under testing/synctest its delays take no
// real time.
//
// Set the fields before its first use. Its methods are safe for any goroutine.
type Link struct {
	Seed   uint64        // of the chances below
	Loss   float64       // the chance of losing each transmission, below 1
	Delay  time.Duration // one way
	Jitter time.Duration // the most that is added to Delay; it reorders states

	mu    sync.Mutex
	lanes map[*lane]struct{}
	made  uint64
}

// Dialer returns a dialer that connects to s over the link.
func (k *Link) Dialer(s *Server) Dialer {
	return func(context.Context) (Conn, error) {
		client, server := k.Pipe()
		go func() { _ = s.Serve(server) }() // the client is told the reason
		return client, nil
	}
}

// Pipe returns the two ends of a new connection.
func (k *Link) Pipe() (client, server LossyConn) {
	if !(k.Loss >= 0 && k.Loss < 1) || k.Delay < 0 || k.Jitter < 0 {
		panic(fmt.Sprintf("netsync: a Link with Loss %v, Delay %v and Jitter %v; make none negative, and Loss less than 1", k.Loss, k.Delay, k.Jitter))
	}
	up, down := k.newLane(), k.newLane()
	return &linkEnd{in: down, out: up}, &linkEnd{in: up, out: down}
}

// Cut breaks every connection of the link, and loses what is on its way. New
// ones can be made.
func (k *Link) Cut() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for l := range k.lanes {
		l.shut()
	}
	clear(k.lanes)
}

func (k *Link) newLane() *lane {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.made++
	l := &lane{link: k, chance: rand.New(rand.NewPCG(k.Seed, k.made)), wake: make(chan struct{}, 1)}
	if k.lanes == nil {
		k.lanes = map[*lane]struct{}{}
	}
	k.lanes[l] = struct{}{}
	return l
}

// lane is one direction of a connection. The link's mutex guards it.
type lane struct {
	link     *Link
	chance   *rand.Rand
	wake     chan struct{}
	flying   []parcel  // by arrival
	lastDue  time.Time // of the messages that keep their order
	finished bool      // by the sender
	broken   bool
}

type parcel struct {
	msg       []byte
	due       time.Time
	lostState bool
}

func (l *lane) shut() {
	l.broken, l.flying = true, nil
	signal(l.wake)
}

func (l *lane) send(msg []byte, latest bool) error {
	k := l.link
	k.mu.Lock()
	defer k.mu.Unlock()
	if l.broken || l.finished {
		return net.ErrClosed
	}
	now := time.Now()
	p := parcel{msg: slices.Clone(msg), due: now.Add(k.Delay + time.Duration(l.chance.Int64N(int64(k.Jitter)+1)))}
	for l.chance.Float64() < k.Loss {
		p.due, p.lostState = p.due.Add(2*k.Delay+resendDelay), latest
	}
	if latest {
		l.flying = slices.DeleteFunc(l.flying, func(old parcel) bool { return old.lostState && old.due.After(now) })
	} else {
		if p.due.Before(l.lastDue) {
			p.due = l.lastDue
		}
		l.lastDue = p.due
	}
	at := len(l.flying)
	for at > 0 && l.flying[at-1].due.After(p.due) {
		at--
	}
	l.flying = slices.Insert(l.flying, at, p)
	signal(l.wake)
	return nil
}

// next returns a message that has arrived, or else what to wait for besides wake.
func (l *lane) next() (msg []byte, arrived bool, due <-chan time.Time, err error) {
	l.link.mu.Lock()
	defer l.link.mu.Unlock()
	switch {
	case l.broken:
		return nil, false, nil, net.ErrClosed
	case len(l.flying) == 0 && l.finished:
		return nil, false, nil, io.EOF
	case len(l.flying) == 0:
		return nil, false, nil, nil
	}
	first := l.flying[0]
	if wait := time.Until(first.due); wait > 0 {
		return nil, false, time.After(wait), nil
	}
	l.flying = slices.Delete(l.flying, 0, 1)
	return first.msg, true, nil, nil
}

type linkEnd struct{ in, out *lane }

func (e *linkEnd) Send(msg []byte) error       { return e.out.send(msg, false) }
func (e *linkEnd) SendLatest(msg []byte) error { return e.out.send(msg, true) }
func (e *linkEnd) RemoteAddr() string          { return "memory" }

func (e *linkEnd) Receive(limit int) ([]byte, error) {
	for {
		msg, arrived, due, err := e.in.next()
		if len(msg) > limit {
			return nil, fmt.Errorf("%w: a message of more than %d bytes", ErrLimit, limit)
		}
		if arrived || err != nil {
			return msg, err
		}
		select {
		case <-e.in.wake:
		case <-due:
		}
	}
}

func (e *linkEnd) Close() error {
	k := e.in.link
	k.mu.Lock()
	defer k.mu.Unlock()
	e.in.shut()
	delete(k.lanes, e.in)
	e.out.finished = true
	signal(e.out.wake)
	return nil
}
