package valuejson

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsontree"
)

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

// parseScalar reads the text of a JSON value, with or without quotes.
func parseScalar(k codec.Kind, text string) (uint64, error) {
	const longest = 1100 // the exact decimal form of any float64 is shorter
	switch {
	case k == codec.Handle:
		return codec.ParseHandle([]byte(text))
	case k == codec.Bool && text == "true":
		return 1, nil
	case k == codec.Bool && text == "false":
		return 0, nil
	case k == codec.Bool || len(text) > longest:
	case k.Float():
		if bits, ok := parseFloat(k, text); ok {
			return bits, nil
		}
	default:
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return codec.FitInteger(k, n, false)
		}
		if n := parseInteger(text); n != nil && n.Sign() >= 0 && n.IsUint64() {
			return codec.FitInteger(k, n.Uint64(), false)
		} else if n != nil && n.IsInt64() {
			return codec.FitInteger(k, uint64(^n.Int64()), true)
		}
	}
	if !decimal.MatchString(text) {
		return 0, codec.Mismatchf("%.40q does not fit %v", text, k)
	}
	return 0, codec.Mismatchf("%.40s does not fit %v", text, k)
}

// parseInteger takes any spelling of a whole number, such as 1.0 or 1e3.
func parseInteger(text string) *big.Int {
	if !decimal.MatchString(text) {
		return nil
	}
	if n, ok := new(big.Rat).SetString(text); ok && n.IsInt() {
		return n.Num()
	}
	return nil
}

// parseFloat rounds to the nearest float of kind k, as a compiler would.
func parseFloat(k codec.Kind, text string) (bits uint64, ok bool) {
	if text == "NaN" {
		return plainNaN(k), true
	}
	if digits, found := strings.CutPrefix(text, "NaN:"); found {
		bits, err := strconv.ParseUint(digits, 16, 8*k.Size())
		spelled, _ := floatText(k, bits)
		return bits, err == nil && strings.HasPrefix(spelled, "NaN")
	}
	f, err := strconv.ParseFloat(text, 8*k.Size())
	ok = err == nil && !math.IsNaN(f) && !strings.ContainsAny(text, "xX_")
	if k == codec.Float32 {
		return uint64(math.Float32bits(float32(f))), ok
	}
	return math.Float64bits(f), ok
}

// defaultZone is the zone of a time whose text names none.
func defaultZone(offset int64) string {
	if offset == 0 {
		return "UTC"
	}
	return ""
}

func parseInstant(text string) (codec.Instant, error) {
	stamp, zone, named := strings.Cut(text, "[")
	zone, closed := strings.CutSuffix(zone, "]")
	t, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || named != closed {
		return codec.Instant{}, codec.Mismatchf(`%.60q is not a time; write one like "2031-05-04T10:00:00Z"`, text)
	}
	i := codec.InstantOf(t)
	i.Zone = zone
	if !named {
		i.Zone = defaultZone(i.Offset)
	}
	return i, nil
}

func instantFromJSON(v *jsontree.Value) (codec.Instant, error) {
	if v.Kind != jsontree.Array || len(v.Items) != 4 {
		i, err := parseInstant(v.Text)
		if err != nil {
			return i, v.Fail(err)
		}
		return i, nil
	}
	var parts [3]int64
	for i, k := range [...]codec.Kind{codec.Int64, codec.Uint32, codec.Int32} {
		bits, err := parseScalar(k, v.Items[i].Text)
		if err == nil && k == codec.Uint32 && bits >= uint64(time.Second) {
			err = codec.Mismatchf("%d nanoseconds are a second or more", bits)
		}
		if err != nil {
			return codec.Instant{}, v.Items[i].Fail(err)
		}
		parts[i] = codec.SignExtend(k, bits)
	}
	zone, err := stringFromJSON(v.Items[3])
	return codec.Instant{Seconds: parts[0], Nanos: parts[1], Offset: parts[2], Zone: zone}, err
}
