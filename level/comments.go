package level

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
)

// comments is what people have written at one member of a file, and inside it. Nil has none.
type comments struct {
	name    string
	own     []string
	members []*comments
	byName  map[string]*comments
	// areEntities means that a member which is gone takes its comments with it. Those of
	// any other move up to what enclosed it.
	areEntities bool
}

// commentsIn returns those of a file. One that is not JSON has none that can be placed.
func commentsIn(data []byte) *comments {
	if !bytes.ContainsRune(data, '/') {
		return nil
	}
	room := codec.Allowance(Limits{}.withDefaults().Memory)
	if _, err := jsonfile.Parse(data, &room); err != nil { // it bounds what hujson does not
		return nil
	}
	text, _ := jsonfile.Text(data)
	root, _ := hujson.Parse(text)
	c := &comments{}
	c.gather(root)
	if entities := c.of("entities"); entities != nil {
		entities.areEntities = true
	}
	return c
}

var comment = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`)

func (c *comments) add(space hujson.Extra) {
	for _, found := range comment.FindAll(space, -1) {
		c.own = append(c.own, strings.TrimSpace(string(found)))
	}
}

// addBetween gives what starts on the line where c has ended to c, and the rest to next.
func (c *comments) addBetween(space hujson.Extra, next *comments) {
	lineEnd := bytes.IndexByte(space, '\n')
	for _, span := range comment.FindAllIndex(space, -1) {
		if span[0] < lineEnd {
			c.add(space[span[0]:span[1]])
		} else {
			next.add(space[span[0]:span[1]])
		}
	}
}

func (c *comments) gather(v hujson.Value) {
	c.add(v.BeforeExtra)
	switch inner := v.Value.(type) {
	case *hujson.Array:
		for _, item := range inner.Elements {
			c.gather(item)
		}
		c.add(inner.AfterExtra)
	case *hujson.Object:
		last := c
		for _, member := range inner.Members {
			next := &comments{name: member.Name.Value.(hujson.Literal).String()}
			last.addBetween(member.Name.BeforeExtra, next)
			next.add(member.Name.AfterExtra)
			next.gather(member.Value)
			c.adopt(next)
			last = next
		}
		last.addBetween(inner.AfterExtra, c)
	}
	c.add(v.AfterExtra)
}

func (c *comments) adopt(member *comments) {
	if c.byName == nil {
		c.byName = map[string]*comments{}
	}
	c.members, c.byName[member.name] = append(c.members, member), member
}

func (c *comments) of(name string) *comments {
	if c == nil {
		return nil
	}
	return c.byName[name]
}

// append prints the comments that go above n: its own, and those inside it that get no line.
func (c *comments) append(buf []byte, depth int, n node) []byte {
	if c == nil {
		return buf
	}
	for _, line := range c.own {
		buf = append(appendLine(buf, depth), line...)
	}
	if c.areEntities {
		return buf
	}
	for _, member := range c.members {
		if !n.isBlock || !slices.ContainsFunc(n.items, func(item node) bool { return item.name == member.name }) {
			buf = member.append(buf, depth, node{})
		}
	}
	return buf
}
