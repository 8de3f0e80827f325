package group

import (
	"fmt"
	"reflect"
	"slices"
	"unicode/utf8"

	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// gameWorld is the member that takes the components which no registry declares.
const gameWorld = "game"

type routing struct {
	strict     bool
	keepsOrder bool // see StableOrder
	declared   []*store.Definition
	bundles    bundleTypes
}

func mistake(format string, args ...any) { panic("group: " + fmt.Sprintf(format, args...)) }

// AddWorld adds a member that holds the registry's components, and declares its
// resources and tags. A nil registry is empty.
func (g *Group) AddWorld(name string, r *member.Registry) *member.World {
	if name == "" || !utf8.ValidString(name) {
		mistake("%q is no name for a world; use valid UTF-8 that is not empty", name)
	}
	if g.World(name) != nil {
		hint := "choose another name"
		if name == gameWorld {
			hint = "add it once, before any Register or undeclared write creates it"
		}
		mistake("there is a world %q already; %s", name, hint)
	}
	var defs []*store.Definition
	if r != nil {
		defs = store.Open(r).Definitions
	}
	g.core.checkDeclarable(name, defs)
	return public(g.core.addWorld(name, defs))
}

// AddWorldAt is AddWorld for programs that keep indices as constants: it panics
// unless the new member gets that index.
func (g *Group) AddWorldAt(index int, name string, r *member.Registry) *member.World {
	if next := len(g.core.Worlds) - 1; index != next {
		mistake("world %q would have index %d, not %d; add the worlds in the order of their indices", name, next, index)
	}
	return g.AddWorld(name, r)
}

// Register declares more types. Components go to the member "game", and may
// have been used there before.
func (g *Group) Register(defs ...member.Definition) { g.core.register(gameWorld, defs, g.core.game) }

// RegisterIn is Register with the components going to the member of that name.
func (g *Group) RegisterIn(world string, defs ...member.Definition) {
	w := g.core.world(world)
	if w == nil || w.Index < 0 {
		mistake("there is no world %q to register in; add it first with AddWorld", world)
	}
	g.core.register(world, defs, func() *store.World { return w })
}

func (g *core) register(world string, defs []member.Definition, home func() *store.World) {
	records := make([]*store.Definition, len(defs))
	for i, def := range defs {
		records[i] = store.Open(def)
	}
	g.checkDeclarable(world, records)
	for _, d := range records {
		g.declare(d, home)
	}
}

// World returns the member with that name, or nil.
func (g *Group) World(name string) *member.World { return public(g.core.world(name)) }

// WorldAt returns the member with that index, or nil.
func (g *Group) WorldAt(index int) *member.World {
	if index < 0 || index >= len(g.core.Worlds)-1 {
		return nil
	}
	return public(g.core.Worlds[index+1])
}

// Worlds returns the members in the order of their indices, without the built-in one.
func (g *Group) Worlds() []*member.World {
	var worlds []*member.World
	for _, w := range g.core.Worlds[1:] {
		worlds = append(worlds, public(w))
	}
	return worlds
}

// WorldOf returns the member that holds the component T, or nil.
func WorldOf[T any](g *Group) *member.World { return public(componentOf[T](&g.core).World) }

func public(w *store.World) *member.World {
	if w == nil {
		return nil
	}
	return w.Public.(*member.World)
}

func (g *core) world(name string) *store.World {
	for _, w := range g.Worlds {
		if w.Name == name {
			return w
		}
	}
	return nil
}

func (g *core) addWorld(name string, defs []*store.Definition) *store.World {
	w, rows := store.NewWorld(&g.Group, name, len(g.Worlds)-1)
	g.Worlds, g.rows = append(g.Worlds, w), append(g.rows, rows)
	for _, d := range defs {
		g.declare(d, func() *store.World { return w })
	}
	return w
}

func (g *core) game() *store.World {
	if w := g.world(gameWorld); w != nil {
		return w
	}
	return g.addWorld(gameWorld, nil)
}

// checkDeclarable panics, having changed nothing, unless declare can take all of defs.
func (g *core) checkDeclarable(world string, defs []*store.Definition) {
	for _, d := range defs {
		if d != nil && d.Role == store.AsComponent {
			if c := g.ByType.Get(d.Type); c != nil && c.World.Name != world {
				mistake("%v cannot be in both %q and %q; declare it in one registry, before it is first written", d.Type, c.World.Name, world)
			}
		}
	}
	if err := store.CheckDistinct(g.declared, defs); err != nil {
		mistake("%v", err)
	}
	for _, d := range defs {
		if d.Role == store.AsTag {
			g.checkTagName(d)
		}
	}
	if g.keepsOrder {
		g.checkUnmixed(world, defs)
	}
}

// checkUnmixed panics if a member would hold both saved and transient components.
func (g *core) checkUnmixed(world string, defs []*store.Definition) {
	all := slices.Clone(defs)
	if w := g.world(world); w != nil {
		for _, c := range w.Components {
			all = append(all, c.Definition)
		}
	}
	all = slices.DeleteFunc(all, func(d *store.Definition) bool { return d.Role != store.AsComponent || !d.Declared })
	transient := slices.IndexFunc(all, func(d *store.Definition) bool { return d.Transient })
	saved := slices.IndexFunc(all, func(d *store.Definition) bool { return !d.Transient })
	if transient >= 0 && saved >= 0 {
		mistake("world %q would hold the transient %v beside the saved %v, which StableOrder forbids; give transient components a world of their own",
			world, all[transient].Type, all[saved].Type)
	}
}

func (g *core) declare(d *store.Definition, home func() *store.World) {
	g.declared = append(g.declared, d)
	g.Declarations++
	switch d.Role {
	case store.AsResource:
		g.Resources = append(g.Resources, d)
	case store.AsTag:
		g.declareTag(d)
	case store.AsComponent:
		c := g.ComponentDefined(d)
		if c.World == nil {
			g.admit(c, home())
		} else {
			g.rowsOf(c.World).Declare(c)
			c.World.Version = g.Bump()
		}
		links.Declare(&g.Group, c)
	}
}

func (g *core) admit(c *store.Component, w *store.World) {
	c.ID = len(g.Components)
	g.Components = append(g.Components, c)
	g.ByType.Put(c.Type, c)
	g.rowsOf(w).Declare(c)
	w.Arrived(w.Tables.OutsideFor(false)) // no row has moved, so a loop may go on
	g.Declarations++
}

func componentOf[T any](g *core) *store.Component {
	return g.ComponentFor(reflect.TypeFor[T]())
}

// checkWritable panics if place would.
func (g *core) checkWritable(c *store.Component) {
	if c.World == nil && g.strict {
		mistake("%v is not declared and the group is strict; add member.Define[%v] to a registry or to Register", c.Type, c.Type)
	}
}

// place registers c in the game member if it has no member yet.
func (g *core) place(c *store.Component) {
	if c.World == nil {
		g.checkWritable(c)
		g.admit(c, g.game())
	}
}

// placeAll is place for each value's component. The caller has checked that all are writable.
func (g *core) placeAll(values []value) {
	for _, v := range values {
		g.place(v.component)
	}
}

func (g *core) Track(c *store.Component, adds bool) {
	if c.Tracked && (c.TrackedAdds || !adds) {
		return
	}
	c.Tracked, c.TrackedAdds = true, c.TrackedAdds || adds
	if c.World != nil {
		g.rowsOf(c.World).Declare(c)
	}
	g.Bump() // a loop in progress looks again at what it must stamp
}
