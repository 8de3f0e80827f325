package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/schedule"
	"github.com/orrery/orrery/snapshot"
)

// live is a running group as a subject. Its methods run between ticks.
type live struct {
	*settings
	public  *group.Group
	group   *store.Group
	tracer  *tracer
	started string // tells this inspector from that of another run of the game

	app      *schedule.App // nil in a loop of the program's own
	clock    clock
	stepping bool // a step was asked for during this Poll
}

func (l *live) addRoutes(s *site) {
	s.handle("GET events", s.betweenTicks(l.listEvents), "entity", "type", "offset", "limit")
	s.handle("GET log", s.betweenTicks(l.readLog), "world", "all", "tick", "entity", "offset", "limit")
	s.handle("GET clients", s.betweenTicks(l.listClients))
	s.handle("GET systems", s.betweenTicks(l.listSystems))
	l.addWatchRoutes(s)
	l.addControlRoutes(s)
	l.addEditRoutes(s)
}

// worlds returns the program's members in order, and then the built-in one.
func (l *live) worlds() []*store.World { return slices.Concat(l.group.Worlds[1:], l.group.Worlds[:1]) }

// scopes returns the hosts of events and resources, the group first.
func (l *live) scopes() []*store.Scope {
	scopes := []*store.Scope{&l.group.Scope}
	for _, w := range l.worlds() {
		scopes = append(scopes, &w.Scope)
	}
	return scopes
}

func (l *live) overview() overview {
	stats := l.public.Stats()
	o := overview{
		Title: l.title, status: l.status(), Live: true, Editable: l.editable, Systems: l.app != nil, Clients: l.clients != nil,
		Relations: namesOf(l.relations()), Run: l.run(), Watches: l.tracer.describe(), PausedBy: l.pausedBy(),
		Entities: stats.Entities, Local: stats.LocalEntities, FreeHandles: stats.FreeHandles,
		Worlds: []worldInfo{}, Components: []componentInfo{}, Tags: tagInfos(l.tags()),
	}
	for _, w := range stats.Worlds {
		info := worldInfo{Name: w.Name, Rows: w.Rows, Bytes: w.Bytes, Tables: []tableInfo{}}
		for _, t := range w.Tables {
			info.Tables = append(info.Tables, tableInfo{t.Components, t.Local, t.Rows, t.Capacity, t.Bytes})
		}
		o.Worlds = append(o.Worlds, info)
	}
	for _, w := range l.worlds() {
		for _, c := range w.Components {
			o.Components = append(o.Components, componentInfo{c.Name, w.Name, c.Type.String(), kept(c.Definition), c.Count()})
		}
	}
	return o
}

// kept says how far a type's values travel.
func kept(d *store.Definition) string {
	switch {
	case !d.Declared:
		return "undeclared"
	case d.Transient:
		return "transient"
	case d.Private:
		return "private"
	}
	return "saved"
}

func (l *live) tags() (tags []censusTag) {
	for _, t := range l.group.Tags {
		tags = append(tags, censusTag{t.Name, &t.Members})
	}
	slices.SortFunc(tags, func(a, b censusTag) int { return cmp.Compare(a.name, b.name) })
	return tags
}

func (l *live) census() census {
	c := census{tick: l.group.Tick, living: &l.group.Entities, tags: l.tags()}
	for _, w := range l.group.Worlds {
		world := censusWorld{tables: func(visit func(func(string) bool, []entity.ID)) {
			for _, t := range w.Tables.Ordered {
				visit(func(name string) bool {
					return slices.ContainsFunc(t.Columns, func(c *store.Column) bool { return c.Component.Name == name })
				}, t.Entities)
			}
		}}
		for _, component := range w.Components {
			world.components = append(world.components, component.Name)
		}
		c.worlds = append(c.worlds, world)
	}
	return c
}

func (l *live) components(e entity.ID, budget int) (values []namedValue) {
	for _, w := range l.worlds() {
		for _, column := range w.TableOf(e).Columns {
			c := column.Component
			values = append(values, namedValue{c.Name, w.Name, valueOf(reflect.NewAt(c.Type, c.Pointer(e)), budget)})
		}
	}
	return values
}

func (l *live) family(e entity.ID) (parent entity.ID, children []entity.ID) {
	childOf, _ := group.Get[group.ChildOf](l.public, e)
	return childOf.Parent, l.public.Children(e)
}

func (l *live) resources() (values []namedValue) {
	for _, scope := range l.scopes() {
		for _, r := range scope.Resources {
			if r.Present {
				values = append(values, namedValue{l.definitionOf(r).Name, scope.Name, valueOf(reflect.NewAt(r.Type, r.Value), inFull)})
			}
		}
	}
	return values
}

func (l *live) component(e entity.ID, name string) node {
	c := l.group.ComponentNamed(name)
	if c == nil || c.Pointer(e) == nil {
		return nil
	}
	return nodeAt(reflect.NewAt(c.Type, c.Pointer(e)).Elem())
}

func (l *live) resource(world, name string) node {
	for _, scope := range l.scopes() {
		for _, r := range scope.Resources {
			if r.Present && scope.Name == world && l.definitionOf(r).Name == name {
				return nodeAt(reflect.NewAt(r.Type, r.Value).Elem())
			}
		}
	}
	return nil
}

func (l *live) definitionOf(r *store.Resource) *store.Definition {
	for _, d := range l.group.Resources {
		if d.Type == r.Type {
			return d
		}
	}
	return store.Undeclared(store.AsResource, r.Type)
}

func (l *live) snapshot() (download, error) {
	var file bytes.Buffer
	if err := snapshot.Save(&file, l.public); err != nil {
		return download{}, refusal{http.StatusConflict, err}
	}
	return snapshotAt(l.group.Tick, file.Bytes()), nil
}

func snapshotAt(tick uint64, data []byte) download {
	return download{fmt.Sprintf("tick-%d.orrery", tick), data}
}
