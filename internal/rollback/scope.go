package rollback

import "github.com/orrery/orrery/internal/store"

// scopeImage is the events, the resources and the log of a group or a member.
type scopeImage struct {
	channels  []store.ChannelState
	resources []resourceImage
	logMark   uint64
}

type resourceImage struct {
	present bool
	copied  bool // it was present and covered
	valueCopies
}

// resourceDefinition returns the definition of r, or nil if it is undeclared.
func (im *Image) resourceDefinition(g *store.Group, r *store.Resource) (d *store.Definition, covered bool) {
	for _, d := range g.Resources {
		if d.Type == r.Type {
			return d, im.covers(d)
		}
	}
	return nil, im.everything
}

func (im *Image) takeScope(saved *scopeImage, scope *store.Scope, log *store.Log) error {
	saved.logMark = log.Sequence
	saved.channels = lengthened(saved.channels, len(scope.Channels))
	for i, channel := range scope.Channels {
		saved.channels[i] = channel.Save(saved.channels[i], store.CopyEvent)
	}
	saved.resources = lengthened(saved.resources, len(scope.Resources))
	for i, r := range scope.Resources {
		d, covered := im.resourceDefinition(scope.Group, r)
		resource := &saved.resources[i]
		resource.present, resource.copied = r.Present, r.Present && covered
		if !resource.copied {
			continue
		}
		if resource.definition == nil {
			if d == nil {
				d = store.Undeclared(store.AsResource, r.Type)
			}
			resource.valueCopies = newValueCopies(d, &im.mishaps)
		}
		if err := resource.take(r.Value, 1); err != nil {
			return err
		}
	}
	return nil
}

func (im *Image) restoreScope(saved *scopeImage, scope *store.Scope, copyEvent store.DeepCopy) {
	for i, channel := range scope.Channels {
		channel.Restore(elementOr(saved.channels, i), copyEvent)
	}
	for i, r := range scope.Resources {
		switch _, covered := im.resourceDefinition(scope.Group, r); {
		case !covered:
		case i >= len(saved.resources) || !saved.resources[i].present:
			r.Remove()
		case saved.resources[i].copied: // else it has been declared since
			r.Present = true
			if !saved.resources[i].matches(0, r.Value) {
				saved.resources[i].give(0, r.Value)
			}
		}
	}
}

// elementOr returns s[i], or zero if s is too short.
func elementOr[T any](s []T, i int) (element T) {
	if i < len(s) {
		return s[i]
	}
	return element
}
