package inspect

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	endless bool // a value has had no bottom, and a search of all its paths would not end
}

var (
	pathAndComparison = regexp.MustCompile(`(?s)^([^=!<>~]*)(?:(==|!=|<=|>=|[=<>~])(.*))?$`)
	// importPath is what the page leaves out of the name of an undeclared type.
	importPath  = regexp.MustCompile(`[\w~-]+\.[\w.~-]+/(?:[\w.~-]+/)*`)
	brackets    = strings.NewReplacer("[", ".", "]", "")
	curlyQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'")
)

// parseCondition reads a text such as `health.Now<20`, `name = "Old Tom"` or `child_of=12v1`.
func parseCondition(text string, known *census) (*condition, error) {
	text = strings.TrimSpace(text)
	c, components := &condition{}, known.componentNames()
	rest, found := "", false
	for end := min(len(text), 512); end > 0 && !found; end-- { // a name may hold dots and spaces, so the longest wins
		if end == len(text) || strings.ContainsRune(".[=!<>~ ", rune(text[end])) {
			c.component, found = resolveName(text[:end], components)
			rest = text[end:]
		}
	}
	if !found {
		name := text[:strings.IndexAny(text+".", ".=<>~")]
		return nil, known.noComponent(strings.TrimRight(name, " !"))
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
// it equals in any case, without its import path or its package.
func resolveName(text string, names []string) (string, bool) {
	if slices.Contains(names, text) {
		return text, true
	}
	var found []string
	for _, name := range names {
		short := name
		if strings.Contains(name, "/") {
			short = importPath.ReplaceAllString(name, "")
		}
		_, bare, hasPackage := strings.Cut(short, ".")
		if strings.EqualFold(short, text) || hasPackage && strings.EqualFold(bare, text) {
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
	case depth == 0 || c.endless:
		c.endless = true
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
	if c.endless {
		return refuse(http.StatusBadRequest, "%q contains itself, or is nested too deeply to search; name each step of the way", c.component)
	}
	if c.reached {
		return nil
	}
	return c.miss
}

func (c *condition) test(operator string, n node, depth int) bool {
	switch kind := n.kind(); {
	case kind == scalarNode:
		return c.testScalar(operator, n)
	case operator == "=" && !c.handle.IsZero():
		c.reached = true
		return n.holds(c.handle)
	case depth == 0 || c.endless:
		c.endless = true
		return false
	case operator == "=" && n.hasKey(c.operand):
		c.reached = true
		return true
	case kind == mapNode:
		c.reached = true
		return false
	case kind == structNode && n.size() != 1:
		if c.miss == nil {
			c.miss = refuse(http.StatusBadRequest, "name one field of %q to compare; it has %.300s", c.component, keysOf(n.parts(everything)))
		}
		return false
	}
	return slices.ContainsFunc(n.parts(everything), func(p part) bool { return c.test(operator, p.node, depth-1) })
}

func (c *condition) testScalar(operator string, n node) bool {
	kind := n.scalar()
	switch {
	case kind == nullScalar || c.operand == "null" && kind != stringScalar:
		return operator == "=" && c.operand == n.text()
	case operator == "~":
		c.reached = true
		return strings.Contains(strings.ToLower(n.text()), strings.ToLower(c.operand))
	case !kind.takes(c.operand):
		if c.miss == nil {
			c.miss = refuse(http.StatusBadRequest, "%q has %s there, which cannot be compared with %.80q", c.component, kind, c.operand)
		}
		return false
	}
	c.reached = true
	order, ordered := kind.compare(n.text(), c.operand)
	return ordered && allows(operator, order)
}
