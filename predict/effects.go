package predict

import (
	"reflect"
	"slices"
)

// effect is one call of Emit.
type effect struct {
	tick  uint64
	by    uint64 // the actor's identity
	event any
	send  func()
	flush uint64 // the one that sent it, or the effect that it stands for
}

func (e effect) sameEvent(other effect) bool { return e.by == other.by && e.event == other.event }

func (e effect) sameOccasion(other effect) bool {
	return e.by == other.by && e.tick == other.tick && reflect.TypeOf(e.event) == reflect.TypeOf(other.event)
}

func (e effect) same(other effect) bool { return e.tick == other.tick && e.sameEvent(other) }

// effects keeps a client from sending an effect again when it plays a tick again.
type effects struct {
	emitted   []effect // since the last flush
	sent      []effect // in the ticks that the server has yet to confirm
	abandoned []effect // sent too, by a prediction that has since been corrected
	flushes   uint64
}

// abandon is called before the unconfirmed ticks are played again.
func (f *effects) abandon() {
	f.abandoned = append(f.abandoned, f.sent...)
	f.sent, f.emitted = f.sent[:0], f.emitted[:0]
}

// confirm forgets the effects of the ticks before that one.
func (f *effects) confirm(tick uint64) {
	past := func(e effect) bool { return e.tick < tick }
	f.sent, f.abandoned = slices.DeleteFunc(f.sent, past), slices.DeleteFunc(f.abandoned, past)
}

// flush sends what was emitted, except where it stands for an abandoned effect.
// The closest matches are made first.
func (f *effects) flush() {
	for _, alike := range []func(a, b effect) bool{effect.same, effect.sameEvent, effect.sameOccasion} {
		f.emitted = slices.DeleteFunc(f.emitted, func(e effect) bool { return f.claim(e, alike) })
	}
	for _, e := range f.emitted {
		e.flush = f.flushes
		f.sent = append(f.sent, e)
		e.send()
	}
	f.emitted = f.emitted[:0]
	f.flushes++
}

// claim has e stand for one abandoned effect that is like it, and reports whether there was one.
func (f *effects) claim(e effect, alike func(a, b effect) bool) bool {
	i := slices.IndexFunc(f.abandoned, func(old effect) bool { return alike(e, old) })
	if i >= 0 {
		e.flush = f.abandoned[i].flush
		f.sent = append(f.sent, e)
		f.abandoned = slices.Delete(f.abandoned, i, i+1)
	}
	return i >= 0
}

// unsend forgets the effects from that flush on, whose events a transaction has undone.
func (f *effects) unsend(flush uint64) {
	undone := func(e effect) bool { return e.flush >= flush }
	f.sent, f.abandoned = slices.DeleteFunc(f.sent, undone), slices.DeleteFunc(f.abandoned, undone)
}
