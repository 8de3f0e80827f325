package inspect

import (
	"cmp"
	"math/big"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
)

const exampleCondition = "health.Now<20"

// condition compares a part of a component with a value. Where a path passes through
// a list, it is met if it is for any item.
type condition struct {
	component string
	path      []string
	operator  string // or "" for a term that only names a part
	operand   string
	handle    entity.ID // the operand, if it is one

	// What its uses have found: whether the path has led anywhere, and else why not.
	reached bool
	miss    error
}

var (
	pathAndComparison = regexp.MustCompile(`(?s)^([^=!<>~]*)(?:(==|!=|<=|>=|[=<>~])(.*))?$`)
	// importPath is what the page leaves out of the name of an undeclared type.
	importPath  = regexp.MustCompile(`[\w~-]+\.[\w.~-]+/(?:[\w.~-]+/)*`)
	brackets    = strings.NewReplacer("[", ".", "]", "")
	curlyQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")
)

// parseCondition reads a text such as `health.Now<20`, `name = "Old Tom"` or `child_of=12v1`.
func parseCondition(text string, components []string) (*condition, error) {
	text = strings.TrimSpace(text)
	c := &condition{}
	rest, found := "", false
	for end := min(len(text), 512); end > 0 && !found; end-- { // a name may hold dots and spaces, so the longest wins
		if end == len(text) || strings.ContainsRune(".[=!<>~ ", rune(text[end])) {
			c.component, found = resolveName(text[:end], components)
			rest = text[end:]
		}
	}
	if !found {
		name := text[:strings.IndexAny(text+".", ".=<>~")]
		return nil, refuse(http.StatusNotFound, "there is no component %.80q", strings.TrimRight(name, " !"))
	}
	pieces := pathAndComparison.FindStringSubmatch(rest)
	if pieces == nil || pieces[2] != "" && strings.TrimSpace(pieces[3]) == "" {
		return nil, refuse(http.StatusBadRequest, "%.80q cannot be read; write it as in %s, with = != < <= > >= or ~", text, exampleCondition)
	}
	c.path = strings.FieldsFunc(brackets.Replace(strings.TrimSpace(pieces[1])), func(r rune) bool { return r == '.' })
	c.operator, c.operand = strings.Replace(pieces[2], "==", "=", 1), unquote(strings.TrimSpace(pieces[3]))
	if c.handle.UnmarshalText([]byte(c.operand)) != nil {
		c.handle = entity.ID{}
	}
	return c, nil
}

func unquote(text string) string {
	quoted := curlyQuotes.Replace(text)
	if last := len(quoted) - 1; last > 0 && quoted[0] == quoted[last] && strings.ContainsRune(`"'`, rune(quoted[0])) {
		return quoted[1:last]
	}
	return text
}

// resolveName returns the name that a text stands for: itself, or the only one that
// it equals without its import path or its package.
func resolveName(text string, names []string) (string, bool) {
	if slices.Contains(names, text) {
		return text, true
	}
	var found []string
	for _, name := range names {
		if !strings.Contains(name, ".") {
			continue
		}
		short := importPath.ReplaceAllString(name, "")
		if _, bare, _ := strings.Cut(short, "."); strings.EqualFold(short, text) || strings.EqualFold(bare, text) {
			found = append(found, name)
		}
	}
	if len(found) != 1 {
		return "", false
	}
	return found[0], true
}

// meets takes the component's value, or nil if the entity has none.
func (c *condition) meets(whole node) bool {
	if whole == nil {
		return false
	}
	parts := c.reach(whole)
	if c.operator == "!=" {
		return len(parts) > 0 && !slices.ContainsFunc(parts, func(n node) bool { return c.test("=", n, maxPreviewDepth) })
	}
	return c.operator != "" && slices.ContainsFunc(parts, func(n node) bool { return c.test(c.operator, n, maxPreviewDepth) })
}

// reach returns the parts that the path leads to.
func (c *condition) reach(whole node) []node {
	found := c.follow(nil, whole, c.path, maxPreviewDepth)
	c.reached = c.reached || len(found) > 0 && c.operator == ""
	return found
}

func (c *condition) follow(found []node, at node, path []string, depth int) []node {
	if len(path) == 0 {
		return append(found, at)
	}
	if next := at.part(path[0]); next != nil {
		return c.follow(found, next, path[1:], depth)
	}
	_, indexErr := strconv.Atoi(path[0])
	switch kind := at.kind(); {
	case depth == 0:
	case path[0] == "*" || kind == listNode && indexErr != nil:
		if path[0] == "*" {
			path = path[1:]
		}
		for _, p := range at.parts(everything) {
			found = c.follow(found, p.node, path, depth-1)
		}
	case kind == structNode:
		return c.followField(found, at, path, depth)
	case kind == scalarNode && at.text() != "null":
		c.miss = refuse(http.StatusNotFound, "%q has no field %.80q there, only a single value", c.component, path[0])
	}
	return found
}

// followField forgives the case of a name, and leaving out a struct that only wraps another.
func (c *condition) followField(found []node, at node, path []string, depth int) []node {
	fields := at.parts(everything)
	if i := slices.IndexFunc(fields, func(p part) bool { return strings.EqualFold(p.key, path[0]) }); i >= 0 {
		return c.follow(found, fields[i].node, path[1:], depth)
	}
	if len(fields) == 1 && fields[0].kind() != scalarNode {
		return c.follow(found, fields[0].node, path, depth-1)
	}
	if c.miss == nil {
		c.miss = refuse(http.StatusNotFound, "%q has no field %.80q; it has %.300s", c.component, path[0], keysOf(fields))
	}
	return found
}

func keysOf(parts []part) string {
	var keys []string
	for _, p := range parts {
		keys = append(keys, p.key)
	}
	return cmp.Or(strings.Join(keys, ", "), "none")
}

// misspelt returns why the path led nowhere, if it never did.
func (c *condition) misspelt() error {
	if c.reached {
		return nil
	}
	return c.miss
}

func (c *condition) test(operator string, n node, depth int) bool {
	switch kind := n.kind(); {
	case kind == scalarNode:
		c.reached = true
		if operator == "~" {
			return strings.Contains(strings.ToLower(n.text()), strings.ToLower(c.operand))
		}
		order, ordered := compareTexts(n.text(), c.operand)
		return ordered && allows(operator, order)
	case operator == "=" && !c.handle.IsZero():
		c.reached = true
		return n.holds(c.handle)
	case depth == 0:
		return false
	case kind == structNode && n.size() != 1:
		if c.miss == nil {
			c.miss = refuse(http.StatusBadRequest, "name one field of %q to compare; it has %.300s", c.component, keysOf(n.parts(everything)))
		}
		return false
	}
	if n.kind() != listNode && operator == "=" && n.part(c.operand) != nil { // a key of a map, or the case of a variant
		c.reached = true
		return true
	}
	if n.kind() == mapNode {
		c.reached = true
		return false
	}
	return slices.ContainsFunc(n.parts(everything), func(p part) bool { return c.test(operator, p.node, depth-1) })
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
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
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
