package codec

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/orrery/orrery/internal/wire"
)

const localZone = "Local"

// instant is all of a time.Time but its monotonic reading, which means nothing
// to another process.
type instant struct {
	seconds, nanos, offset int64
	zone                   string
}

func instantOf(t time.Time) instant {
	_, offset := t.Zone()
	zone := localZone // whatever the environment calls it
	if t.Location() != time.Local {
		zone = t.Location().String()
	}
	return instant{t.Unix(), int64(t.Nanosecond()), int64(offset), zone}
}

func (i instant) append(buf []byte) []byte {
	buf = wire.AppendInt(wire.AppendArray(buf, 4), i.seconds)
	return wire.AppendString(wire.AppendInt(wire.AppendInt(buf, i.nanos), i.offset), i.zone)
}

// readInstant also reads the forms of time that RFC 8949 defines.
func readInstant(r *wire.Reader) (instant, error) {
	if r.Peek() != wire.Array {
		var t time.Time
		item := r.Item()
		if r.Err() != nil {
			return instant{}, r.Err()
		}
		if err := cbor.Unmarshal(item, &t); err != nil {
			return instant{}, mismatch("not a time: %v", err)
		}
		return instantOf(t), nil
	}
	r.ArrayOf(4)
	i := instant{r.Int(), int64(r.UintMax(999_999_999)), r.Int(), string(r.StringBytes())}
	if i.offset < math.MinInt32 || i.offset > math.MaxInt32 {
		r.Failf("a time zone is %d seconds from UTC", i.offset)
	}
	return i, r.Err()
}

// time uses this machine's rules for the zone only if they give the saved
// offset, so that the clock reads the same everywhere.
func (i instant) time() time.Time {
	t := time.Unix(i.seconds, i.nanos)
	if zone := knownZone(i.zone); zone != nil && instantOf(t.In(zone)) == i {
		return t.In(zone)
	}
	return t.In(time.FixedZone(i.zone, int(i.offset)))
}

var zones = struct {
	sync.Mutex
	byName map[string]*time.Location
}{byName: map[string]*time.Location{}}

// knownZone looks each name up once, and a bounded number of them, because the
// names come from input and a look-up reads the disk.
func knownZone(name string) *time.Location {
	const maxZones, maxName = 4096, 64
	switch {
	case name == "UTC":
		return time.UTC
	case name == localZone:
		return time.Local
	case !strings.Contains(name, "/") || len(name) > maxName:
		return nil
	}
	zones.Lock()
	defer zones.Unlock()
	zone, seen := zones.byName[name]
	if !seen && len(zones.byName) < maxZones {
		zone, _ = time.LoadLocation(name) // nil if unknown here
		zones.byName[name] = zone
	}
	return zone
}
