package store

// A write through a pointer from Peek is found in a [Checked] build by its
// effect: the value's bytes differ from a copy, and no write to it is recorded.
// Such a build tracks every component, so that each proper write leaves a stamp.
// A pointer that was lent for writing before the peek leaves none, so loans are noted too.

import (
	"bytes"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/orrery/orrery/entity"
)

// mostPeeks bounds the memory of a program that never calls Check. Later peeks go unchecked.
const mostPeeks = 1 << 17

// Peeks is what a group has handed out since the last Check. Use it only under "if store.Checked".
type Peeks struct {
	lock  sync.Mutex
	noted PeekList
	loans map[*Component]*loans
}

// loans is the values of one component that a pointer may still write.
type loans struct {
	entities  map[entity.ID]bool
	all       bool // there were too many entities to list
	loops     int  // that have written the component
	openLoops int  // that have not reached their end
}

// Note copies e's value of c, if it has one, for Check. It is for a Peek by key.
func (p *Peeks) Note(c *Component, e entity.ID) {
	NotePeekedType(c.Type)
	p.NoteRow(c, e)
}

// NoteRow is Note for an element of a single row, which the program may never peek at.
func (p *Peeks) NoteRow(c *Component, e entity.ID) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.loansOf(c).loops == 0 && len(p.noted.peeks) < mostPeeks {
		p.noted.Add(c, e, c.Pointer(e))
	}
}

// NoteResource copies a resource for Check. Nothing may write it properly before then.
func (p *Peeks) NoteResource(r *Resource) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if len(p.noted.peeks) < mostPeeks {
		p.noted.add(peek{resource: r, at: r.Value}, r.Type.Size())
	}
}

// Lend records that the program got a pointer for writing e's value of c.
func (p *Peeks) Lend(c *Component, e entity.ID) {
	p.lock.Lock()
	defer p.lock.Unlock()
	l := p.loansOf(c)
	if len(l.entities) < mostPeeks {
		l.entities[e] = true
	} else {
		l.all = true
	}
}

// BeginLoop records that a loop may write any value of c.
func (p *Peeks) BeginLoop(c *Component) {
	p.lock.Lock()
	defer p.lock.Unlock()
	l := p.loansOf(c)
	l.loops++
	l.openLoops++
}

// EndLoop records that such a loop reached its end.
func (p *Peeks) EndLoop(c *Component) {
	p.lock.Lock()
	defer p.lock.Unlock()
	l := p.loansOf(c)
	l.openLoops = max(l.openLoops-1, 0)
}

func (p *Peeks) loansOf(c *Component) *loans {
	if p.loans == nil {
		p.loans = map[*Component]*loans{}
	}
	if p.loans[c] == nil {
		p.loans[c] = &loans{entities: map[entity.ID]bool{}}
	}
	return p.loans[c]
}

// Check returns an error if a noted value was written through its pointer. It forgets
// all peeks and loans, so call it between systems and at the end of a tick.
func (p *Peeks) Check() error {
	err := p.CheckList(&p.noted)
	for _, l := range p.loans {
		clear(l.entities)
		*l = loans{entities: l.entities}
	}
	return err
}

// CheckList is Check for a list that a loop keeps. It empties the list and forgets nothing else.
func (p *Peeks) CheckList(list *PeekList) error {
	p.lock.Lock()
	defer p.lock.Unlock()
	peeks, copies := list.peeks, list.copies
	list.peeks, list.copies = peeks[:0], copies[:0]
	defer clear(peeks)
	for _, k := range peeks {
		before := copies[k.lo:k.hi]
		if r := k.resource; r != nil {
			if !sameBytes(k.at, before) {
				return peekError(fmt.Sprint("the resource ", r.Type))
			}
		} else if k.changedUnrecorded(before) && everPeeked(k.component.Type) && !p.loansOf(k.component).cover(k.entity) {
			return peekError(fmt.Sprintf("the %v of %v", k.component.Type, k.entity))
		}
	}
	return nil
}

func (l *loans) cover(e entity.ID) bool { return l.all || l.openLoops > 0 || l.entities[e] }

func peekError(what string) error {
	return fmt.Errorf("%s was written through a pointer from Peek, so nothing recorded the write; "+
		"write it with Mut or Set, or as a query's bare element", what)
}

// PeekList is copies of values that the program may read and not write.
type PeekList struct {
	peeks  []peek
	copies []byte
}

type peek struct {
	resource  *Resource // if nil, the value is a component
	component *Component
	entity    entity.ID
	at        unsafe.Pointer // good while the component's world has this version
	version   uint64
	position  Stamp // later stamps are of proper writes
	lo, hi    int   // the copy
}

// Add copies e's value of c, which the program sees at the given address, unless that is nil.
func (l *PeekList) Add(c *Component, e entity.ID, at unsafe.Pointer) {
	if at != nil {
		l.add(peek{component: c, entity: e, at: at, version: c.World.Version, position: c.World.Group.Clock.Advance()}, c.Size)
	}
}

func (l *PeekList) add(k peek, size uintptr) {
	k.lo = len(l.copies)
	l.copies = append(l.copies, unsafe.Slice((*byte)(k.at), size)...)
	k.hi = len(l.copies)
	l.peeks = append(l.peeks, k)
}

func (k peek) changedUnrecorded(before []byte) bool {
	column, row := k.component.Find(k.entity)
	if column == nil || column.Written == nil || column.Written.At(row) > k.position {
		return false
	}
	if k.component.World.Version != k.version {
		return !sameBytes(column.At(row), before)
	}
	return !sameBytes(k.at, before)
}

func sameBytes(at unsafe.Pointer, before []byte) bool {
	return bytes.Equal(unsafe.Slice((*byte)(at), len(before)), before)
}

// peekedTypes has the types that the process has peeked at. An element of a query
// is a bare value, which cannot tell its group or entity when it is peeked at.
var peekedTypes sync.Map

// NotePeekedType records that values of type t are peeked at. No others are reported.
func NotePeekedType(t reflect.Type) {
	if !everPeeked(t) {
		peekedTypes.Store(t, true)
	}
}

func everPeeked(t reflect.Type) bool {
	_, peeked := peekedTypes.Load(t)
	return peeked
}
