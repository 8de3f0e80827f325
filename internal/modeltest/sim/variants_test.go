package sim

import (
	"fmt"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/member"
)

// A mind holds a variant: nil, a value with a handle, or a pointer that is changed in place.

func init() { register(func(s *sim) { s.kinds = append(s.kinds, minds) }) }

type (
	mind   struct{ Urge urge }
	urge   any
	follow struct{ Whom entity.ID }
	delay  struct {
		Ticks int
		Then  urge
	}
)

var minds = component("mind", "gear", writeMind, readMind,
	member.Variant[urge](member.Case[follow]("follow"), member.Case[*delay]("delay")))

func writeMind(m *mind, v value) {
	var then urge
	if !v.Ref.IsZero() {
		then = follow{v.Ref}
	}
	switch waiting, ok := m.Urge.(*delay); {
	case v.A < 2:
		m.Urge = then
	case ok:
		*waiting = delay{v.A, then}
	default:
		m.Urge = &delay{v.A, then}
	}
}

func readMind(m mind) (v value) {
	if waiting, ok := m.Urge.(*delay); ok {
		v.A, m.Urge = waiting.Ticks, waiting.Then
	}
	if following, ok := m.Urge.(follow); ok {
		v.Ref = following.Whom
	}
	return v
}

// String keeps addresses out of the log of steps.
func (m mind) String() string { return fmt.Sprint("mind ", readMind(m)) }
