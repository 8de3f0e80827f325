package codec

import (
	"cmp"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/orrery/orrery/internal/wire"
)

const localZone = "Local"

// Instant is all of a time.Time but its monotonic reading, which means nothing
// to another process.
type Instant struct {
	Seconds, Nanos, Offset int64
	Zone                   string
}

// InstantOf takes t apart.
func InstantOf(t time.Time) Instant {
	_, offset := t.Zone()
	zone := localZone // whatever the environment calls it
	if t.Location() != time.Local {
		zone = t.Location().String()
	}
	return Instant{t.Unix(), int64(t.Nanosecond()), int64(offset), zone}
}

// Append appends i as an array of its four parts.
func (i Instant) Append(buf []byte) []byte {
	buf = wire.AppendInt(wire.AppendArray(buf, 4), i.Seconds)
	return wire.AppendString(wire.AppendInt(wire.AppendInt(buf, i.Nanos), i.Offset), i.Zone)
}

// ReadInstant also reads the forms of time that RFC 8949 defines.
func ReadInstant(r *wire.Reader) (Instant, error) {
	if r.Peek() != wire.Array {
		t, err := readStandardTime(r)
		if err != nil {
			return Instant{}, cmp.Or(r.Err(), Mismatchf("not a time: %v", err))
		}
		return InstantOf(t), nil
	}
	r.ArrayOf(4)
	i := Instant{r.Int(), int64(r.UintMax(999_999_999)), r.Int(), string(r.StringBytes())}
	if i.Offset < math.MinInt32 || i.Offset > math.MaxInt32 {
		r.Failf("a time zone is %d seconds from UTC", i.Offset)
	}
	return i, r.Err()
}

// readStandardTime reads RFC 3339 text or seconds since 1970, with or without a tag.
func readStandardTime(r *wire.Reader) (time.Time, error) {
	for r.Peek() == wire.Tag {
		r.Head()
	}
	switch r.Peek() {
	case wire.Text:
		return time.Parse(time.RFC3339, string(r.Text()))
	case wire.Uint, wire.Negative:
		return time.Unix(r.Int(), 0), r.Err()
	}
	if r.Null() {
		return time.Time{}, nil
	}
	bits, err := ReadScalar(r, Float64)
	seconds, fraction := math.Modf(math.Float64frombits(bits))
	if err != nil || math.IsNaN(fraction) { // as it is of an infinity too
		return time.Time{}, err
	}
	return time.Unix(int64(seconds), int64(fraction*1e9)), nil
}

// time uses this machine's rules for the zone only if they give the saved
// offset, so that the clock reads the same everywhere.
func (i Instant) time() time.Time {
	t := time.Unix(i.Seconds, i.Nanos)
	if zone := knownZone(i.Zone); zone != nil && InstantOf(t.In(zone)) == i {
		return t.In(zone)
	}
	return t.In(time.FixedZone(i.Zone, int(i.Offset)))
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
