package schedule

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// Plugin is one part of a game. It holds no state, so one value can serve many apps.
type Plugin struct {
	Name string
	// Needs names the plugins that must be there. They start before this one and
	// stop after it, and their systems count as added earlier.
	Needs []string
	// World is the member that holds the components among Types. Plugins may share
	// one. The default is "game".
	World string
	// Types declares the components, resources and tags that the plugin owns.
	Types []member.Definition
	// Resources are first values. A deep copy of each is put on the group unless it
	// has one, and again after loading a save that lacks it.
	Resources []any
	Systems   []System
	Handlers  []Handler

	machine func(*App) machine // set by [States] and its like
	journal *journalSpec       // set by [Journal]
}

const defaultWorld = "game"

func (a *App) sortPlugins(found *faults) {
	index := map[string]int{}
	for i, p := range a.plugins {
		if _, taken := index[p.Name]; taken {
			found.add(ErrDuplicate, "two plugins are named %q", p.Name)
		} else if p.Name == "" {
			found.add(ErrInvalid, "plugin number %d has no name", i+1)
		}
		index[p.Name] = i
	}
	needs := make([][]int, len(a.plugins))
	for i, p := range a.plugins {
		for _, name := range p.Needs {
			if j, ok := index[name]; ok {
				needs[i] = append(needs[i], j)
			} else {
				found.add(ErrMissing, "plugin %q needs plugin %q; pass it to New", p.Name, name)
			}
		}
	}
	sorted, cycle := sortAfter(a.plugins, needs)
	if cycle != nil {
		found.add(ErrOrder, "plugins need each other: %s", chain(cycle, " needs ", func(p Plugin) string { return p.Name }))
	}
	a.plugins = sorted
}

func (a *App) checkOwners(found *faults) {
	type property struct {
		role string
		of   reflect.Type
	}
	owners := map[property]string{}
	claim := func(p Plugin, role string, t reflect.Type) {
		if owner, taken := owners[property{role, t}]; taken {
			found.add(ErrDuplicate, "plugins %q and %q both bring the %s %v; keep it in one, and name that in the other's Needs", owner, p.Name, role, t)
		} else if t == nil {
			found.add(ErrInvalid, "plugin %q has a %s that is nil or the zero value", p.Name, role)
		}
		owners[property{role, t}] = p.Name
	}
	for _, p := range a.plugins {
		for _, def := range p.Types {
			if d := store.Open(def); d != nil {
				claim(p, d.Role.String(), d.Type)
			} else {
				claim(p, "type", nil)
			}
		}
		for _, v := range p.Resources {
			claim(p, "value of the resource", reflect.TypeOf(v))
		}
		for _, h := range p.Handlers {
			claim(p, "handler for", h.request)
			a.handlers[h.request] = h
		}
	}
}

// install gives the group the worlds, types and resources of the plugins.
func (a *App) install(found *faults) {
	var worlds []string
	types, owners := map[string][]member.Definition{}, map[string][]string{}
	for _, p := range a.plugins {
		world := cmp.Or(p.World, defaultWorld)
		if len(p.Types) == 0 && p.World == "" {
			continue
		}
		if !slices.Contains(worlds, world) {
			worlds = append(worlds, world)
		}
		types[world], owners[world] = append(types[world], p.Types...), append(owners[world], p.Name)
	}
	for _, world := range worlds {
		found.catch(fmt.Sprintf("the types of plugins %q", owners[world]), func() {
			if world == defaultWorld {
				a.group.Register(types[world]...)
			} else {
				a.group.AddWorld(world, member.NewRegistry(types[world]...))
			}
		})
	}
	a.installProgress()
	a.keepFirstValues()
	a.supplyResources()
	for _, p := range a.plugins {
		if p.machine != nil {
			a.machines = append(a.machines, p.machine(a))
		}
	}
}

// firstValue is what a plugin's resource holds when the game starts.
type firstValue struct {
	resource    *store.Resource
	pointer     reflect.Value
	saved, sent bool
}

// keepFirstValues copies the plugins' resources, preferring those that the group has.
func (a *App) keepFirstValues() {
	for _, p := range a.plugins {
		for _, v := range p.Resources {
			r := a.record.Scope.Resource(reflect.TypeOf(v))
			first := reflect.New(r.Type)
			if r.Present {
				codec.CopierFor(r.Type).Copy(first.UnsafePointer(), r.Value, 1)
			} else {
				first.Elem().Set(reflect.ValueOf(v))
			}
			kept := firstValue{resource: r, pointer: first}
			for _, d := range a.record.Resources {
				if d.Type == r.Type && !d.Transient {
					kept.saved, kept.sent = true, !d.Private
				}
			}
			a.firstValues = append(a.firstValues, kept)
		}
	}
}

// supplyResources gives each absent resource of a plugin its first value.
func (a *App) supplyResources() {
	for _, first := range a.firstValues {
		first.supply()
	}
}

func (first firstValue) supply() {
	if r := first.resource; !r.Present {
		codec.CopierFor(r.Type).Copy(r.Value, first.pointer.UnsafePointer(), 1)
		r.Present = true
	}
}
