package delta

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/orrery/orrery/internal/handle"
)

// keptAccounts is how many accounts a ledger keeps memory for, however few it needs.
const keptAccounts = 512

// ledger lists the indices at which a budget's client is not known to be up to
// date. Neighbours with the same past share a debt, so a backlog of a million
// entities is some 16,000 debts.
type ledger struct {
	accounts map[uint32]*account // by page
	pages    handle.Bitmap       // the keys of accounts
	entities int
	byKnown  []tally // ordered by capture; none has 0 entities
	spare    []*account
	peak     int // the most accounts that the map has held
}

// account is the debts of one page. No two share an index.
type account struct {
	debts    []debt
	urged    uint64 // the indices that the round in progress puts first
	examined uint64 // the last round of choosing that looked at it
}

// debt is some indices of a page that have the same past.
type debt struct {
	past
	indices uint64
	changed uint64 // the last capture that was seen to change any of them
	latest  uint64 // those that it changed
}

// past is what has been done about a debt, in numbers of captures.
type past struct {
	known   uint64 // the client has it as of this capture or later
	prior   uint64 // what known was before; or 0
	sent    uint64 // the last delta that had it, or else known
	unacked uint64 // the first that had it after known, or 0
}

// tally counts the entities that are known as of one capture.
type tally struct {
	known    uint64
	entities int
}

// owe notes that a capture changed some indices. Those that had no debt get the given past.
func (l *ledger) owe(page uint32, indices, seq uint64, p past) {
	a := l.open(page)
	for i := range a.debts {
		d := &a.debts[i]
		if hit := d.indices & indices; hit != 0 {
			d.changed, d.latest = seq, hit
			indices &^= hit
		}
	}
	l.count(p.known, bits.OnesCount64(indices))
	a.add(debt{past: p, indices: indices, changed: seq, latest: indices})
}

// add puts a debt in an account, as part of another if that has the same past.
func (a *account) add(d debt) {
	if d.indices == 0 {
		return
	}
	for i := range a.debts {
		other := &a.debts[i]
		if other.past != d.past {
			continue
		}
		other.indices |= d.indices
		if d.changed > other.changed {
			other.changed, other.latest = d.changed, d.latest
		} else if d.changed == other.changed {
			other.latest |= d.latest
		}
		return
	}
	a.debts = append(a.debts, d)
}

// amend passes edit the debts for some indices of a page, which it may change or empty.
func (l *ledger) amend(page uint32, indices uint64, edit func(debt) debt) {
	a := l.accounts[page]
	if a == nil {
		return
	}
	for i := len(a.debts) - 1; i >= 0; i-- {
		d := a.debts[i]
		d.indices &= indices
		if d.indices == 0 {
			continue
		}
		d.latest &= indices
		indices &^= d.indices
		a.debts[i].indices &^= d.indices
		a.debts[i].latest &^= d.indices
		if a.debts[i].indices == 0 {
			a.debts = slices.Delete(a.debts, i, i+1)
		}
		edited := edit(d)
		a.add(edited)
		if edited.known != d.known || edited.indices != d.indices {
			l.count(edited.known, bits.OnesCount64(edited.indices))
			l.count(d.known, -bits.OnesCount64(d.indices))
		}
	}
	if len(a.debts) == 0 {
		l.close(page, a)
	}
}

// markSent notes that the delta of a capture has some indices.
func (l *ledger) markSent(page uint32, indices, seq uint64) {
	l.amend(page, indices, func(d debt) debt {
		d.sent, d.unacked = seq, cmp.Or(d.unacked, seq)
		return d
	})
}

// debtAt returns the debt for an index, or nil.
func (l *ledger) debtAt(index uint32) *debt {
	if a := l.accounts[index/64]; a != nil {
		for i := range a.debts {
			if a.debts[i].indices>>(index%64)&1 != 0 {
				return &a.debts[i]
			}
		}
	}
	return nil
}

// count adds to the tally of a capture.
func (l *ledger) count(known uint64, entities int) {
	if entities == 0 {
		return
	}
	l.entities += entities
	at, found := slices.BinarySearchFunc(l.byKnown, known, func(t tally, known uint64) int { return cmp.Compare(t.known, known) })
	switch {
	case !found:
		l.byKnown = slices.Insert(l.byKnown, at, tally{known, entities})
	case l.byKnown[at].entities+entities == 0:
		l.byKnown = slices.Delete(l.byKnown, at, at+1)
	default:
		l.byKnown[at].entities += entities
	}
}

// earliestWithout returns the earliest capture that any debt is known as of, but
// for those of the picks, or else none.
func (l *ledger) earliestWithout(picks []pick, none uint64) uint64 {
	for _, t := range l.byKnown {
		for i := range picks {
			if p := &picks[i]; p.since == t.known {
				t.entities -= bits.OnesCount64(p.visible | p.gone)
			}
		}
		if t.entities > 0 {
			return t.known
		}
	}
	return none
}

func (l *ledger) open(page uint32) *account {
	if a := l.accounts[page]; a != nil {
		return a
	}
	if l.accounts == nil {
		l.accounts = map[uint32]*account{}
	}
	if len(l.spare) == 0 {
		l.spare = append(l.spare, &account{})
	}
	last := len(l.spare) - 1
	a := l.spare[last]
	l.spare = slices.Delete(l.spare, last, last+1)
	l.accounts[page] = a
	l.pages.Add(page)
	l.peak = max(l.peak, len(l.accounts))
	return a
}

func (l *ledger) close(page uint32, a *account) {
	delete(l.accounts, page)
	l.pages.Remove(page)
	if len(l.spare) < keptAccounts {
		l.spare = append(l.spare, a)
	}
	if l.peak > keptAccounts && len(l.accounts) < l.peak/8 { // a map never shrinks by itself
		smaller := make(map[uint32]*account, len(l.accounts))
		for page, a := range l.accounts {
			smaller[page] = a
		}
		l.accounts, l.peak = smaller, len(smaller)
	}
}
