// Package prefabfile holds what the file of a prefab has beyond its entities: the
// lasting ids of the outside entities that they refer to. It is a resource of the
// file, so the format is that of any snapshot.
package prefabfile

import (
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/identity"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
	"github.com/orrery/orrery/member"
)

// Outside has the id of each handle that names no entity of the prefab.
type Outside map[entity.ID]identity.ID

// Definition describes [Outside] as a resource. No group declares it.
func Definition() *store.Definition {
	return store.Open(member.DefineResource[Outside]("orrery.outside"))
}

// TakeOutside removes the resource from f and returns it, or nil if f has none.
func TakeOutside(f *savefile.File, depth int) (Outside, error) {
	d := Definition()
	i := slices.IndexFunc(f.Resources, func(r savefile.Resource) bool { return r.Scope == "" && r.Name == d.Name })
	if i < 0 {
		return nil, nil
	}
	saved := f.Resources[i]
	f.Resources = slices.Delete(f.Resources, i, i+1)
	var outside Outside
	u, err := d.Codec.Upgrade(saved.Shape, saved.Version, &d.Evolution)
	if err == nil {
		u.Allowance = &f.Room
		err = u.Decode(saved.Data, unsafe.Pointer(&outside), depth)
	}
	if err != nil {
		return nil, savefile.Locate("resource", d.Name, nil, err)
	}
	return outside, nil
}
