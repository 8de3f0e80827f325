package member

import "github.com/orrery/orrery/internal/store"

func init() { store.NewWorld = newWorld }

type (
	worldRef = store.Ref[store.World]
	hostRef  = store.HostRef
)

// World is one member of a group. It is a host of events and resources.
type World struct {
	worldRef
	hostRef
	rows rows
}

func newWorld(g *store.Group, name string, index int) (*store.World, store.RowOps) {
	w := &World{}
	record := &w.rows.World
	*record = store.World{
		Group: g, Name: name, Index: index,
		Scope: store.Scope{Name: name, Group: g}, Public: w,
	}
	record.Tables, w.rows.tables = store.NewTables(&g.Clock)
	record.Log = newLog(g, record)
	w.worldRef, w.hostRef = store.RefTo(record), store.HostRefTo(&record.Scope)
	return record, &w.rows
}

// Name returns the name that the world was added under.
func (w *World) Name() string { return w.rows.Name }

// Index returns the world's position in its group, counting from 0 in the order
// added. The built-in world of group.ChildOf has index -1.
func (w *World) Index() int { return w.rows.Index }

// Len returns how many entities have a component in this world.
func (w *World) Len() int { return w.rows.Rows }

// Log returns the log of rows arriving, gaining and losing components, and leaving.
func (w *World) Log() *Log { return w.rows.Log.Public.(*Log) }
