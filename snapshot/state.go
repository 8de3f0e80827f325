package snapshot

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/store"
)

// state is the shared state of a group as Go values. It lies between the group
// and the file, so that neither is touched until all of it is known to be good:
//
//	captureState   group to state      state.write     state to file
//	stageFile      file to state       state.install   state to group
//
// Its fields mean what those of a savefile.File do.
type state struct {
	tick      uint64
	partial   bool
	slots     []entity.ID
	free      []entity.ID
	tables    []stateTable
	tags      []savefile.Tag // under today's names
	resources []stateResource
	report    Report // of stageFile
}

// stateTable is some components of some entities. In a loaded state they may
// belong to several members.
type stateTable struct {
	entities []entity.ID
	columns  []stateColumn
}

// stateColumn points to one value for each entity of its table.
type stateColumn struct {
	component *store.Component
	*store.Definition
	values unsafe.Pointer
	packed []byte // in place of values, under loadConfig.leavePacked
}

type stateResource struct {
	scope *store.Scope
	*store.Definition
	value unsafe.Pointer
}

// allocateValues returns n zero values of type t.
func allocateValues(t reflect.Type, n int) unsafe.Pointer {
	return reflect.MakeSlice(reflect.SliceOf(t), n, n).UnsafePointer()
}

// detach gives a captured state its own copy of all that it borrowed, so that
// the group may change.
func (s *state) detach() error {
	for i := range s.tables {
		t := &s.tables[i]
		t.entities = slices.Clone(t.entities)
		for j := range t.columns {
			if err := detachValues(t.columns[j].Definition, &t.columns[j].values, len(t.entities)); err != nil {
				return err
			}
		}
	}
	for i := range s.resources {
		if err := detachValues(s.resources[i].Definition, &s.resources[i].value, 1); err != nil {
			return err
		}
	}
	return nil
}

func detachValues(d *store.Definition, values *unsafe.Pointer, n int) error {
	borrowed := *values
	*values = allocateValues(d.Type, n)
	if err := d.Codec.Copy(*values, borrowed, n); err != nil {
		return savefile.Locate(d.Role.String(), d.Name, nil, kindError{err, ErrValue})
	}
	return nil
}
