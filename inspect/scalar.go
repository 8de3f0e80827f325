package inspect

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
)

// scalarKind decides what a single value can be compared with. It is worded for a refusal.
type scalarKind string

const (
	nullScalar     scalarKind = "null"
	numberScalar   scalarKind = "a number"
	durationScalar scalarKind = "a duration such as 1.5s"
	truthScalar    scalarKind = "true or false"
	handleScalar   scalarKind = "a handle such as 12v3"
	stringScalar   scalarKind = "a string"
	otherScalar    scalarKind = "a text" // which may be that of a number or a duration
)

// takes reports whether an operand can be a value of the kind.
func (k scalarKind) takes(operand string) bool {
	var err error
	switch k {
	case numberScalar:
		_, err = parseNumber(operand)
	case durationScalar:
		_, err = time.ParseDuration(operand)
	case handleScalar:
		err = new(entity.ID).UnmarshalText([]byte(operand))
	case truthScalar:
		return strings.EqualFold(operand, "true") || strings.EqualFold(operand, "false")
	}
	return err == nil
}

func (k scalarKind) compare(text, operand string) (order int, ordered bool) {
	switch k {
	case stringScalar:
		return strings.Compare(text, operand), true
	case truthScalar:
		return strings.Compare(text, strings.ToLower(operand)), true
	}
	return compareTexts(text, operand)
}

// parseNumber takes one that is too large for a float as infinite.
func parseNumber(text string) (float64, error) {
	x, err := strconv.ParseFloat(text, 64)
	if errors.Is(err, strconv.ErrRange) {
		return x, nil
	}
	return x, err
}

func allows(operator string, order int) bool {
	switch operator {
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	case "!=":
		return order != 0
	}
	return order == 0
}

// compareTexts compares two numbers or two durations by size, and two other texts by their letters.
func compareTexts(a, b string) (order int, ordered bool) {
	if a == b {
		return 0, true
	}
	x, xErr := parseNumber(a)
	y, yErr := parseNumber(b)
	if xErr == nil && yErr == nil {
		return compareNumbers(x, y, a, b)
	}
	if first, err := time.ParseDuration(a); err == nil {
		second, err := time.ParseDuration(b)
		return cmp.Compare(first, second), err == nil
	}
	return strings.Compare(a, b), xErr != nil
}

func compareNumbers(x, y float64, a, b string) (order int, ordered bool) {
	if x != y {
		return cmp.Compare(x, y), x < y || x > y // neither, for a NaN
	}
	first, firstIsWhole := new(big.Int).SetString(a, 10)
	second, secondIsWhole := new(big.Int).SetString(b, 10)
	if firstIsWhole && secondIsWhole {
		return first.Cmp(second), true
	}
	return 0, true
}
