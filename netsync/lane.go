package netsync

import (
	"io"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"
)

const (
	// resendDelay is added to a round trip before a Link sends a lost message again.
	resendDelay = 20 * time.Millisecond
	// maxFlyingPackets bounds a lane that nobody reads, as a socket's buffer would.
	maxFlyingPackets = 1 << 14
)

// lane is one direction of a connection or a socket. The link's mutex guards it.
type lane struct {
	link *Link
	// Packets come from a goroutine of their own, so one generator for both would not repeat.
	chance, packetChance *rand.Rand
	wake                 chan struct{}
	flying               []parcel  // by arrival
	lastDue              time.Time // of the messages that keep their order
	finished             bool      // by the sender
	broken               bool
}

type parcel struct {
	msg       []byte
	addr      net.Addr // of a socket's packet
	due       time.Time
	lostState bool
}

func (l *lane) shut() {
	l.broken, l.flying = true, nil
	signal(l.wake)
}

// close is for the receiver, and loses what is on its way.
func (l *lane) close() {
	l.link.mu.Lock()
	defer l.link.mu.Unlock()
	l.shut()
	delete(l.link.lanes, l)
}

// finish is for the sender, and lets what is on its way arrive.
func (l *lane) finish() {
	l.link.mu.Lock()
	defer l.link.mu.Unlock()
	l.finished = true
	signal(l.wake)
}

func (k *Link) travel(chance *rand.Rand) time.Duration {
	return k.Delay + time.Duration(chance.Int64N(int64(k.Jitter)+1))
}

func (l *lane) send(msg []byte, latest bool) error {
	k := l.link
	k.mu.Lock()
	defer k.mu.Unlock()
	if l.broken || l.finished {
		return net.ErrClosed
	}
	now := time.Now()
	p := parcel{msg: slices.Clone(msg), due: now.Add(k.travel(l.chance))}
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
	l.launch(p)
	return nil
}

// sendPacket sends what is not sent again if it is lost.
func (l *lane) sendPacket(msg []byte, addr net.Addr) error {
	k := l.link
	k.mu.Lock()
	defer k.mu.Unlock()
	if l.broken || l.finished {
		return net.ErrClosed
	}
	k.packets++
	if l.packetChance.Float64() < k.Loss || len(l.flying) >= maxFlyingPackets {
		k.lost++
		return nil
	}
	l.launch(parcel{msg: slices.Clone(msg), addr: addr, due: time.Now().Add(k.travel(l.packetChance))})
	return nil
}

func (l *lane) launch(p parcel) {
	at := len(l.flying)
	for at > 0 && l.flying[at-1].due.After(p.due) {
		at--
	}
	l.flying = slices.Insert(l.flying, at, p)
	signal(l.wake)
}

// await returns the next parcel when it arrives. The deadline, if there is one, is
// asked for again whenever wake is signalled.
func (l *lane) await(deadline func() time.Time) (parcel, error) {
	for {
		var expired <-chan time.Time
		if deadline != nil && !deadline().IsZero() {
			left := time.Until(deadline())
			if left <= 0 {
				return parcel{}, os.ErrDeadlineExceeded
			}
			expired = time.After(left)
		}
		p, arrived, due, err := l.next()
		if arrived || err != nil {
			return p, err
		}
		select {
		case <-l.wake:
		case <-due:
		case <-expired:
		}
	}
}

// next returns a parcel that has arrived, or else what to wait for besides wake.
func (l *lane) next() (p parcel, arrived bool, due <-chan time.Time, err error) {
	l.link.mu.Lock()
	defer l.link.mu.Unlock()
	switch {
	case l.broken:
		return p, false, nil, net.ErrClosed
	case len(l.flying) == 0 && l.finished:
		return p, false, nil, io.EOF
	case len(l.flying) == 0:
		return p, false, nil, nil
	}
	if wait := time.Until(l.flying[0].due); wait > 0 {
		return p, false, time.After(wait), nil
	}
	p, l.flying[0] = l.flying[0], parcel{}
	l.flying = l.flying[1:]
	return p, true, nil, nil
}
