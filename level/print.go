package level

import (
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/jsontree"
	"github.com/orrery/orrery/internal/valuejson"
)

const (
	widest  = 80 // bytes of a value that stays on one line
	deepest = 40 // levels of indentation
)

// node is JSON to be printed. Its layout depends on nothing outside it, and every line
// ends in a comma, so a change to one value leaves the lines of the others alone.
type node struct {
	name     string // of an object's member
	literal  string // if it has no brackets
	brackets string
	items    []node
	width    int  // on one line, roughly
	isBlock  bool // each item has a line, however short
}

func literal(json string) node { return node{literal: json, width: len(json)} }
func text(s string) node       { return literal(string(valuejson.AppendString(nil, s))) }
func list(items []node) node   { return enclose("[]", items) }
func object(items []node) node { return enclose("{}", items) }

func block(items []node) node {
	n := object(items)
	n.isBlock = true
	return n
}

func enclose(brackets string, items []node) node {
	n := node{brackets: brackets, items: items}
	for _, item := range items {
		n.width += item.width + len(", ")
		if n.isObject() {
			n.width += len(item.name) + len(`"": `)
		}
	}
	return n
}

func (n node) isObject() bool { return n.brackets == "{}" }

func (n node) named(name string) node {
	n.name = name
	return n
}

func (n node) appendKey(buf []byte, item node) []byte {
	if !n.isObject() {
		return buf
	}
	return append(jsontree.AppendString(buf, item.name), ": "...)
}

func (n node) appendInline(buf []byte) []byte {
	if n.brackets == "" {
		return append(buf, n.literal...)
	}
	buf = append(buf, n.brackets[0])
	for i, item := range n.items {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		buf = item.appendInline(n.appendKey(buf, item))
	}
	return append(buf, n.brackets[1])
}

func appendLine(buf []byte, depth int) []byte {
	return append(append(buf, '\n'), strings.Repeat("  ", depth)...)
}

// append prints n at a depth, and above each line of a block the comments that it had.
func (n node) append(buf []byte, depth int, old *comments) []byte {
	if len(n.items) == 0 || !n.isBlock && (n.width <= widest || depth >= deepest) {
		return n.appendInline(buf)
	}
	const numbersInARow = 16
	isTable := !n.isObject() && !slices.ContainsFunc(n.items, func(item node) bool { return item.brackets != "" || item.literal[0] == '"' })
	buf = append(buf, n.brackets[0])
	for i, item := range n.items {
		var inner *comments
		if n.isBlock {
			inner = old.of(item.name)
			buf = inner.append(buf, depth+1, item)
		}
		if isTable && i%numbersInARow != 0 {
			buf = append(buf, ' ')
		} else {
			buf = appendLine(buf, depth+1)
		}
		buf = append(item.append(n.appendKey(buf, item), depth+1, inner), ',')
	}
	return append(appendLine(buf, depth), n.brackets[1])
}

// fileText returns a whole file with those entities.
func fileText(entries []node, old *comments) []byte {
	root := block([]node{literal("1").named("format"), block(entries).named("entities")})
	buf := append(root.append(append(old.append(nil, 0, root), '\n'), 0, old), '\n')
	return buf[1:]
}
