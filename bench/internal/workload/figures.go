package workload

import "fmt"

// Figure writes three significant digits, without an exponent for large numbers.
func Figure(x float64) string {
	if x >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.3g", x)
}

// Verdict writes a target, and whether got misses it. It is empty for a target of 0.
func Verdict(got, target float64) string {
	switch {
	case target == 0:
		return ""
	case got > target:
		return Figure(target) + ", missed"
	}
	return Figure(target)
}
