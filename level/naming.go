package level

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/snapshot"
)

// naming is what a file is going to call the entities of a group.
type naming struct {
	*editor
	names    map[entity.ID]string
	entities map[string]entity.ID
	fresh    []entity.ID // those whose names are new
}

// newName is random, so that two branches never make the same one.
func newName(stem string) string {
	stem = strings.ToValidUTF8(stem[:min(len(stem), 40)], "")
	return strings.NewReplacer("/", "-", "#", "").Replace(stem) + "-" + strings.ToLower(rand.Text()[:10])
}

func (ed *editor) originOf(e entity.ID) origin {
	o, _ := group.Get[origin](ed.group, e)
	return o
}

func (ed *editor) nameAll(entities []entity.ID) (*naming, error) {
	n := &naming{editor: ed, names: map[entity.ID]string{}, entities: map[string]entity.ID{}}
	var parts, copiedParts []entity.ID
	for _, e := range entities {
		switch o := ed.originOf(e); {
		case !ed.group.Alive(e):
			return nil, fmt.Errorf("%w: %v", snapshot.ErrDead, e)
		case e.IsLocal():
			return nil, fmt.Errorf("%w: %v is a local entity; leave it out", snapshot.ErrLocalHandle, e)
		case o.StandsFor != "":
		case o.Part != "" && group.Has[Name](ed.group, e):
			parts = append(parts, e)
		case o.Part != "":
			copiedParts = append(copiedParts, e)
		default:
			if err := n.nameOwn(e); err != nil {
				return nil, err
			}
		}
	}
	for _, e := range slices.Concat(parts, copiedParts) {
		if err := n.namePart(e); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *naming) nameOwn(e entity.ID) error {
	name, ok := group.Get[Name](n.group, e)
	if !ok {
		return n.nameAnew(e)
	}
	if err := checkName(string(name)); err != nil {
		return fmt.Errorf("%w: entity %v: %w", ErrName, e, err)
	}
	return n.give(e, string(name))
}

// namePart makes an entity of its own of a part whose instance is not written, or that
// is a second copy of the same part.
func (n *naming) namePart(e entity.ID) error {
	o := n.originOf(e)
	instance, written := n.names[o.Instance]
	name := instance + "/" + o.Part
	own, _ := group.Get[Name](n.group, e)
	_, taken := n.entities[name]
	switch {
	case checkName(string(own)) == nil:
		return n.nameOwn(e)
	case !written || taken || n.originOf(o.Instance).Prefab == "":
		return n.nameAnew(e)
	case own == "":
		n.fresh = append(n.fresh, e)
	}
	return n.give(e, name)
}

// nameAnew starts the name with that of the entity's first component.
func (n *naming) nameAnew(e entity.ID) error {
	stem := "entity"
	if names := slices.DeleteFunc(n.group.Components(e), isBuiltIn); len(names) > 0 {
		stem = names[0]
	}
	n.fresh = append(n.fresh, e)
	return n.give(e, newName(stem))
}

func isBuiltIn(component string) bool { return strings.HasPrefix(component, "orrery.") }

func (n *naming) give(e entity.ID, name string) error {
	if other, taken := n.entities[name]; taken {
		return fmt.Errorf("%w: %v and %v are both called %q; change or remove the level.Name of one", ErrName, other, e, name)
	}
	n.names[e], n.entities[name] = name, e
	return nil
}

// keep makes the new names last, so that the next file has the same.
func (n *naming) keep() {
	for _, e := range n.fresh {
		group.Set(n.group, e, Name(n.names[e]))
	}
}

// reference returns what a file calls the target of a handle.
func (n *naming) reference(e entity.ID) (string, error) {
	if name, written := n.names[e]; written {
		return name, nil
	}
	if !n.group.Alive(e) {
		return noEntity, nil
	}
	if id := n.originOf(e).StandsFor; id != "" {
		return "#" + string(id), nil
	}
	if id, _ := group.Get[identity.ID](n.group, e); id != "" {
		return "#" + string(id), nil
	}
	return "", fmt.Errorf("%w: it refers to %v, which is not written and has no identity.ID; write that too, or give it one", ErrName, e)
}
