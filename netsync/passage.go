package netsync

// A zone's server reaches the players on its gateways through passages, which are the
// only events of the link between the two. Otherwise that link is any other: the zone's
// end is a Server (hub.go), and the gateway's a Client (edge.go).
//
// Joins, leaves and reliable events are numbered, and their sender keeps them until they
// are confirmed. So none is lost or repeated when a link is made again. A zone confirms
// only what is durable, so the next owner is sent all that the last took to its grave.

import (
	"errors"
	"fmt"
	"slices"

	"github.com/orrery/orrery/entity"
)

type passageKind uint8

const (
	// passGreeting is the first on each link. From an edge, Client is its id, and Number the
	// last that it has had confirmed. From a hub, Client names the series of its numbers.
	passGreeting passageKind = iota
	passConfirm              // all up to Number may be forgotten
	passEvent                // Index is in the gateway's catalog; an unreliable one has no Number
	passJoin                 // Data is the name
	passLeave                // Index is the code of the reason, and Data its detail
	passRollCall             // the edge has this client
	passEnd                  // the sender has forgotten the other end, with all its players
)

type passage struct {
	Kind   passageKind
	Number uint64
	Client ClientID
	Index  int
	Data   []byte
	Named  []entity.ID // in Data, so that the link treats it as it would the event itself
}

type (
	upward   passage
	downward passage
)

func passageEvents() []Event {
	return []Event{FromServer[downward]("orrery.downward"), FromClient[upward]("orrery.upward")}
}

const downwardIndex = 0 // in a catalog of passageEvents

// brokenTransport stands for the code of a reason that has none.
const brokenTransport = -1

func leavePassage(client ClientID, reason error) passage {
	code, known := reasonCode(reason)
	if !known {
		return passage{Kind: passLeave, Client: client, Index: brokenTransport, Data: []byte(clipDetail(reason.Error()))}
	}
	return passage{Kind: passLeave, Client: client, Index: code, Data: []byte(newBye(code, reason).detail)}
}

func (p passage) reason() error {
	if p.Index == brokenTransport {
		return errors.New(string(p.Data))
	}
	if p.Index < 0 || p.Index >= len(reasons) {
		return fmt.Errorf("%w: a leave with the reason %d", ErrProtocol, p.Index)
	}
	if len(p.Data) == 0 {
		return reasons[p.Index]
	}
	return fmt.Errorf("%w: %s", reasons[p.Index], p.Data)
}

func (p passage) size() int { return len(p.Data) + 8*len(p.Named) + messageOverhead }

// unconfirmed is the numbered passages that a sender still holds, in order.
type unconfirmed struct {
	passages []passage
	last     uint64 // the number given last
	sent     uint64 // the last number on the present link
	bytes    map[ClientID]int
}

func (u *unconfirmed) add(p passage) {
	if u.bytes == nil {
		u.bytes = map[ClientID]int{}
	}
	u.last++
	p.Number = u.last
	u.passages = append(u.passages, p)
	u.bytes[p.Client] += p.size()
}

func (u *unconfirmed) after(number uint64) []passage {
	at, _ := slices.BinarySearchFunc(u.passages, number, func(p passage, number uint64) int {
		if p.Number <= number {
			return -1
		}
		return 1
	})
	return u.passages[at:]
}

// takeUnsent returns those that the present link has yet to carry, up to a few megabytes.
func (u *unconfirmed) takeUnsent() []passage {
	const mostAtOnce = 4 << 20
	unsent, bytes := u.after(u.sent), 0
	for i, p := range unsent {
		if bytes > mostAtOnce {
			return unsent[:i]
		}
		u.sent, bytes = p.Number, bytes+p.size()
	}
	return unsent
}

func (u *unconfirmed) confirm(number uint64) {
	rest := u.after(number)
	confirmed := u.passages[:len(u.passages)-len(rest)]
	for _, p := range confirmed {
		u.uncount(p)
	}
	clear(confirmed)
	u.passages = rest
}

// drop drops the events that name a voided entity, and returns how many.
func (u *unconfirmed) drop(voids func(entity.ID) bool) (dropped int) {
	u.passages = slices.DeleteFunc(u.passages, func(p passage) bool {
		void := slices.ContainsFunc(p.Named, voids)
		if void {
			u.uncount(p)
			dropped++
		}
		return void
	})
	return dropped
}

func (u *unconfirmed) uncount(p passage) {
	u.bytes[p.Client] -= p.size()
	if u.bytes[p.Client] == 0 {
		delete(u.bytes, p.Client)
	}
}
