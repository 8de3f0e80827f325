package inspect

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/links"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/internal/valuejson"
)

// addEditRoutes adds the requests that change the group. Each checks everything
// first, and then goes through the same paths as the game's own writes.
func (l *live) addEditRoutes(s *site) {
	answer := func(route string, apply endpoint, parameters ...string) {
		run := l.changing(s, func(r *request) (any, error) {
			end := l.tracer.edit()
			defer end()
			return apply(r)
		})
		s.handle(route, func(r *request) (any, error) {
			if !l.editable {
				return nil, refuse(http.StatusForbidden, "the inspector is read-only; the game can allow edits with inspect.AllowEdits")
			}
			return run(r)
		}, parameters...)
	}
	edit := func(route string, apply func(*request) error, parameters ...string) {
		answer(route, func(r *request) (any, error) { return l.status(), apply(r) }, parameters...)
	}
	edit("PUT component", l.setComponent, "id", "name", "field", "plain")
	answer("DELETE component", l.removeComponent, "id", "name")
	edit("PUT tag", func(r *request) error { return l.setTag(r, true) }, "id", "name")
	edit("DELETE tag", func(r *request) error { return l.setTag(r, false) }, "id", "name")
	edit("PUT resource", l.setResource, "world", "name", "field", "plain")
	edit("DELETE entity", l.despawn, "id")
}

func (l *live) componentOf(r *request) (entity.ID, *store.Component, error) {
	e, err := r.entity(&l.group.Entities)
	c := l.group.ComponentNamed(r.Get("name"))
	if err == nil && c == nil {
		err = refuse(http.StatusNotFound, "there is no component %.80q", r.Get("name"))
	}
	return e, c, err
}

func lacks(e entity.ID, c *store.Component) error {
	return refuse(http.StatusNotFound, "entity %v has no %q", e, c.Name)
}

func (l *live) setComponent(r *request) error {
	e, c, err := l.componentOf(r)
	if err != nil {
		return err
	}
	current := reflect.NewAt(c.Type, c.Pointer(e))
	switch {
	case current.IsNil() && r.Has("field"):
		return lacks(e, c)
	case current.IsNil() && !c.Declared && !e.IsLocal():
		return refuse(http.StatusConflict, "%q is undeclared, so adding it to a shared entity would make saving fail", c.Name)
	}
	edited, err := applyEdit(r, c.Definition, current, !e.IsLocal())
	if err != nil {
		return err
	}
	if c.Link != nil && links.Refuses(l.group, c, e, edited.UnsafePointer()) {
		return refuse(http.StatusConflict, "%q is acyclic, and this link would close a cycle", c.Name)
	}
	l.group.Edit(store.Edit{Component: c, Value: edited.UnsafePointer(), Entities: []entity.ID{e}})
	return nil
}

type removalReply struct {
	status
	// Removed is the body that puts the value back, if it has an exact form. It is a string,
	// so that it passes through any reader of JSON unchanged.
	Removed string `json:"removed,omitempty"`
}

func (l *live) removeComponent(r *request) (any, error) {
	e, c, err := l.componentOf(r)
	if err != nil {
		return nil, err
	}
	if c.Pointer(e) == nil {
		return nil, lacks(e, c)
	}
	reply := removalReply{status: l.status()}
	if last := valueOf(reflect.NewAt(c.Type, c.Pointer(e)), inFull); last.Exact {
		reply.Removed = string(last.JSON)
	}
	l.group.Edit(store.Edit{Component: c, Entities: []entity.ID{e}})
	return reply, nil
}

func (l *live) setTag(r *request, on bool) error {
	e, err := r.entity(&l.group.Entities)
	if err != nil {
		return err
	}
	tag := l.group.TagNamed(r.Get("name"))
	if tag == nil {
		return refuse(http.StatusNotFound, "there is no tag %.80q", r.Get("name"))
	}
	l.group.SetTag(e, tag, on)
	return nil
}

func (l *live) despawn(r *request) error {
	e, err := r.entity(&l.group.Entities)
	if err != nil {
		return err
	}
	if l.group.Replica && !e.IsLocal() {
		return refuse(http.StatusConflict, "this group is a replica, so only its source can despawn %v", e)
	}
	l.public.Despawn(e)
	return nil
}

func (l *live) setResource(r *request) error {
	w, err := l.worldNamed(r.Get("world"))
	if err != nil {
		return err
	}
	scope := &l.group.Scope
	if w != nil {
		scope = &w.Scope
	}
	for _, resource := range scope.Resources {
		if d := l.definitionOf(resource); resource.Present && d.Name == r.Get("name") {
			current := reflect.NewAt(resource.Type, resource.Value)
			edited, err := applyEdit(r, d, current, true)
			if err == nil {
				current.Elem().Set(edited.Elem())
			}
			return err
		}
	}
	return refuse(http.StatusNotFound, "there is no resource %.80q in %s", r.Get("name"), cmp.Or(scope.Name, "the group"))
}

// applyEdit returns a pointer to the value that a request asks for: its body,
// or the current value with the body in the place of one field.
func applyEdit(r *request, d *store.Definition, current reflect.Value, shared bool) (reflect.Value, error) {
	edited := reflect.New(d.Type)
	plain, err := r.flag("plain")
	if err != nil {
		return edited, err
	}
	if err := decodeEdit(r, current, edited, plain, shared && d.Codec != nil); err != nil {
		return edited, refuse(http.StatusUnprocessableEntity, "%v %q: %w", d.Role, d.Name, err)
	}
	return edited, nil
}

func decodeEdit(r *request, current, edited reflect.Value, plain, saved bool) error {
	coder, err := codec.For(edited.Type().Elem())
	if err != nil {
		return fmt.Errorf("it cannot be edited: %w", err)
	}
	switch {
	case current.IsNil() && len(r.body) == 0:
		return nil // adds the zero value
	case !current.IsNil() && !preview(current.Elem(), mostEdited).Exact:
		return errors.New("it cannot be edited: it is too large, or holds a lock or a cycle")
	}
	tree, err := jsonfile.Parse(r.body, nil)
	switch {
	case err != nil:
	case r.Has("field"):
		tree, err = replaceField(current, r.Values["field"], tree, plain)
	case plain:
		err = withoutLine(formOf(edited.Type().Elem()).fromPlain(tree))
	}
	if err != nil {
		return err
	}
	reader := valuejson.Reader{AllowLocal: !saved, Spare: valuejson.DefaultSpare}
	data, err := reader.Append(nil, coder.Shape(), tree)
	if err != nil {
		return withoutLine(err)
	}
	return coder.Decode(data, edited.UnsafePointer())
}

// replaceField returns the current value as JSON, with the part at path replaced.
func replaceField(current reflect.Value, path []string, part *jsontree.Value, plain bool) (*jsontree.Value, error) {
	text, err := exactJSON(current)
	if err != nil {
		return nil, err
	}
	root, err := jsonfile.Parse(text, nil)
	if err != nil {
		return nil, err
	}
	at, its := root, formOf(current.Type().Elem())
	for _, step := range path {
		if its.isBytes() {
			spellBytes(at)
		}
		next := child(at, step)
		if next == nil {
			return nil, fmt.Errorf("it has no field or element %.80q", step)
		}
		at, its = next, its.of(at, next)
	}
	if plain {
		if err := its.fromPlain(part); err != nil {
			return nil, withoutLine(err)
		}
	}
	at.Kind, at.Text, at.Items = part.Kind, part.Text, part.Items
	return jsonfile.Parse(root.Append(nil), nil) // again, so that errors have the whole path
}

func child(v *jsontree.Value, step string) *jsontree.Value {
	if v.Kind == jsontree.Object {
		return v.Member(step)
	}
	if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.Items) {
		return v.Items[i]
	}
	return nil
}

// withoutLine keeps the path of a mistake: the line would be that of the merged value.
func withoutLine(err error) error {
	if at, ok := errors.AsType[*jsontree.Error](err); ok && at.Path != "" {
		return fmt.Errorf("%s: %w", at.Path, at.Err)
	} else if ok {
		return at.Err
	}
	return err
}
