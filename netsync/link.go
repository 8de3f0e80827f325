package netsync

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// Link is a network in memory, for tests. Like QUIC it sends a lost message
// again a round trip later, unless that is a state and a newer one has been sent,
// or an unreliable event. It can also spoil a real network: see [Link.WrapSocket]
// and [Link.WrapDialer].
//
// The zero value is a perfect network. Under testing/synctest its delays take no
// real time.
//
// Set the fields before its first use, and later call [Link.Set]. Its methods are safe for any goroutine.
type Link struct {
	Seed   uint64        // of the chances below
	Loss   float64       // the chance of losing each transmission, below 1
	Delay  time.Duration // one way
	Jitter time.Duration // the most that is added to Delay; it reorders states

	mu            sync.Mutex
	lanes         map[*lane]struct{}
	made          uint64
	packets, lost int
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
func (k *Link) Pipe() (client, server LossyConn) { return k.pipe() }

func (k *Link) pipe() (client, server *linkEnd) {
	up, down := k.newLane(false), k.newLane(false)
	return &linkEnd{in: down, out: up}, &linkEnd{in: up, out: down}
}

// Set changes the link while it is in use. What is on its way keeps its time of arrival.
func (k *Link) Set(delay, jitter time.Duration, loss float64) {
	checkConditions(delay, jitter, loss)
	k.mu.Lock()
	defer k.mu.Unlock()
	k.Delay, k.Jitter, k.Loss = delay, jitter, loss
}

func checkConditions(delay, jitter time.Duration, loss float64) {
	if !(loss >= 0 && loss < 1) || delay < 0 || jitter < 0 {
		panic(fmt.Sprintf("netsync: a Link with Loss %v, Delay %v and Jitter %v; make none negative, and Loss less than 1", loss, delay, jitter))
	}
}

// Packets returns how many packets of wrapped sockets and datagrams the link has
// been given, and how many of those it lost.
func (k *Link) Packets() (sent, lost int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.packets, k.lost
}

// Cut breaks every connection of the link, and loses what is on its way. New
// ones can be made. Wrapped sockets are left alone.
func (k *Link) Cut() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for l := range k.lanes {
		l.shut()
	}
	clear(k.lanes)
}

func (k *Link) newLane(ofSocket bool) *lane {
	k.mu.Lock()
	defer k.mu.Unlock()
	checkConditions(k.Delay, k.Jitter, k.Loss)
	k.made++
	l := &lane{link: k, wake: make(chan struct{}, 1)}
	l.chance, l.packetChance = rand.New(rand.NewPCG(k.Seed, k.made)), rand.New(rand.NewPCG(^k.Seed, k.made))
	if k.lanes == nil {
		k.lanes = map[*lane]struct{}{}
	}
	if !ofSocket {
		k.lanes[l] = struct{}{}
	}
	return l
}

type linkEnd struct{ in, out *lane }

func (e *linkEnd) Send(msg []byte) error       { return e.out.send(msg, false) }
func (e *linkEnd) SendLatest(msg []byte) error { return e.out.send(msg, true) }
func (e *linkEnd) RemoteAddr() string          { return "memory" }

func (e *linkEnd) SendDatagram(msg []byte) error { return e.out.sendPacket(msg, nil) }

func (e *linkEnd) Receive(limit int) ([]byte, error) {
	p, err := e.in.await(nil)
	if len(p.msg) > limit {
		return nil, fmt.Errorf("%w: a message of more than %d bytes", ErrLimit, limit)
	}
	return p.msg, err
}

func (e *linkEnd) Close() error {
	e.in.close()
	e.out.finish()
	return nil
}
