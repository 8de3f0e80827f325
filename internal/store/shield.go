package store

// While state is put back exactly, a watcher can still reach it through pointers. The
// shield sets the true values aside, leaves deep copies in their place for the watcher
// to spoil, and then returns the true ones. No row moves while a watcher runs, so the
// addresses of components hold until it ends; those of resources always do.

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/internal/codec"
)

type shield struct {
	values    []setAside // for the length of one watcher
	resources []ResourceValue
	raised    bool // resources is in use, for the length of the operation
}

type setAside struct {
	component  *Component
	live, kept unsafe.Pointer
	n          int
}

// WillWrite must come before a pointer to n rows of a column is handed out for
// writing, if Timeline.Exact. It reports whether what is written will be dropped.
func (g *Group) WillWrite(column *Column, row, n int) (dropped bool) {
	c := column.Component
	if !g.Timeline.watching || !g.Timeline.Drops(column.Table.Local, c.Definition) {
		return false
	}
	aside := setAside{c, column.At(row), c.Allocate(n), n}
	c.CopyN(aside.kept, aside.live, n)
	g.shield.values = append(g.shield.values, aside)
	_ = c.DeepCopy(aside.live, aside.live, n) // a part whose marshaler fails stays shared
	return true
}

// DropWrites returns what WillWrite has set aside.
func (g *Group) DropWrites() {
	for _, aside := range slices.Backward(g.shield.values) {
		aside.component.CopyN(aside.live, aside.kept, aside.n)
	}
	clear(g.shield.values)
	g.shield.values = g.shield.values[:0]
}

// ShieldResources sets the declared resources aside, unless they are already. A
// program may keep their addresses, so no call tells of a write.
func (g *Group) ShieldResources() {
	if g.shield.raised {
		return
	}
	g.shield.raised = true
	for _, r := range g.DeclaredResources() {
		if r.Present {
			kept := reflect.New(r.Type)
			kept.Elem().Set(reflect.NewAt(r.Type, r.Value).Elem())
			g.shield.resources = append(g.shield.resources, ResourceValue{r, kept.UnsafePointer()})
		}
	}
	for d, r := range g.DeclaredResources() {
		_ = d.DeepCopy(r.Value, r.Value, 1) // as in WillWrite
	}
}

// UnshieldResources returns what ShieldResources has set aside, if anything.
func (g *Group) UnshieldResources() {
	if !g.shield.raised {
		return
	}
	for _, r := range g.DeclaredResources() {
		r.Remove()
	}
	for _, kept := range g.shield.resources {
		kept.Resource.Assign(kept.Value)
	}
	g.shield.resources, g.shield.raised = nil, false
}

// KeepEvents returns a function that puts every channel back as it is now.
func (g *Group) KeepEvents() (putBack func()) {
	kept := map[*Channel]ChannelState{}
	for scope := range g.Scopes() {
		for _, channel := range scope.Channels {
			kept[channel] = channel.Save(nil, CopyEvent)
		}
	}
	return func() {
		for scope := range g.Scopes() {
			for _, channel := range scope.Channels {
				channel.Restore(kept[channel], CopyEvent)
			}
		}
	}
}

// CopyEvent is the [DeepCopy] of events.
func CopyEvent(t reflect.Type, dst, src unsafe.Pointer) { codec.CopierFor(t).Copy(dst, src, 1) }
