package codec

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/internal/jsontree"
)

var decimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?$`)

// parseScalar reads the text of a JSON value, with or without quotes.
func parseScalar(k Kind, text string) (uint64, error) {
	const longest = 1100 // the exact decimal form of any float64 is shorter
	switch {
	case k == Handle:
		return parseHandle([]byte(text))
	case k == Bool && text == "true":
		return 1, nil
	case k == Bool && text == "false":
		return 0, nil
	case k == Bool || len(text) > longest:
	case k.Float():
		if bits, ok := parseFloat(k, text); ok {
			return bits, nil
		}
	default:
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return fitInteger(k, n, false)
		}
		if n := parseInteger(text); n != nil && n.Sign() >= 0 && n.IsUint64() {
			return fitInteger(k, n.Uint64(), false)
		} else if n != nil && n.IsInt64() {
			return fitInteger(k, uint64(^n.Int64()), true)
		}
	}
	if !decimal.MatchString(text) {
		return 0, mismatch("%.40q does not fit %v", text, k)
	}
	return 0, mismatch("%.40s does not fit %v", text, k)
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
func parseFloat(k Kind, text string) (bits uint64, ok bool) {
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
	if k == Float32 {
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

func parseInstant(text string) (instant, error) {
	stamp, zone, named := strings.Cut(text, "[")
	zone, closed := strings.CutSuffix(zone, "]")
	t, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil || named != closed {
		return instant{}, mismatch(`%.60q is not a time; write one like "2031-05-04T10:00:00Z"`, text)
	}
	i := instantOf(t)
	if i.zone = zone; !named {
		i.zone = defaultZone(i.offset)
	}
	return i, nil
}

func instantFromJSON(v *jsontree.Value) (instant, error) {
	if v.Kind != jsontree.Array || len(v.Items) != 4 {
		i, err := parseInstant(v.Text)
		if err != nil {
			return i, v.Fail(err)
		}
		return i, nil
	}
	var parts [3]int64
	for i, k := range [...]Kind{Int64, Uint32, Int32} {
		bits, err := parseScalar(k, v.Items[i].Text)
		if err == nil && k == Uint32 && bits >= uint64(time.Second) {
			err = mismatch("%d nanoseconds are a second or more", bits)
		}
		if err != nil {
			return instant{}, v.Items[i].Fail(err)
		}
		parts[i] = signExtend(k, bits)
	}
	zone, err := stringFromJSON(v.Items[3])
	return instant{parts[0], parts[1], parts[2], zone}, err
}
