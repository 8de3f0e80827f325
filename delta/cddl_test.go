package delta_test

// This file checks CBOR against the part of CDDL (RFC 8610) that the docs use.

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/internal/wire"
)

// matcher takes what it matches from the front of some items, and returns the rest.
type matcher func(items [][]byte) (rest [][]byte, ok bool)

type grammar struct {
	t      *testing.T
	tokens []string
	rules  map[string]matcher
}

var cddlToken = regexp.MustCompile(`;.*|"[^"]*"|#6\.\d+|=>|\.?[\w-]+|\S`)

func readGrammar(t *testing.T, paths ...string) *grammar {
	g := &grammar{t: t, rules: map[string]matcher{
		"any": one(func([]byte) bool { return true }), "uint": ofMajor(wire.Uint), "bstr": ofMajor(wire.Bytes), "tstr": ofMajor(wire.Text),
		"int":  either(ofMajor(wire.Uint), ofMajor(wire.Negative)),
		"null": one(func(item []byte) bool { return item[0] == wire.Null }), "float64": one(func(item []byte) bool { return item[0] == 0xfb }),
	}}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		for _, token := range cddlToken.FindAllString(string(text), -1) {
			if token[0] != ';' {
				g.tokens = append(g.tokens, token)
			}
		}
	}
	for len(g.tokens) > 0 {
		name := g.next()
		require.Equal(t, "=", g.next(), "after %s", name)
		require.NotContains(t, g.rules, name)
		g.rules[name] = g.choice()
	}
	return g
}

// matches reports whether data is one item of a rule.
func (g *grammar) matches(rule string, data []byte) bool {
	return matchesAll(g.rules[rule], itemsOf(data))
}

func (g *grammar) next() string {
	token := g.tokens[0]
	g.tokens = g.tokens[1:]
	return token
}

// skip takes the next token if it is the given one.
func (g *grammar) skip(token string) bool {
	found := len(g.tokens) > 0 && g.tokens[0] == token
	if found {
		g.next()
	}
	return found
}

func (g *grammar) choice() matcher {
	m := g.controlled()
	if g.skip("/") {
		return either(m, g.choice())
	}
	return m
}

func (g *grammar) controlled() matcher {
	m := g.simple()
	var control func(major wire.Major, n uint64, content []byte) bool
	switch {
	case g.skip(".gt"):
		least := g.number(g.next())
		control = func(_ wire.Major, n uint64, _ []byte) bool { return n > least }
	case g.skip(".size"):
		size := g.number(g.next())
		control = func(major wire.Major, n uint64, _ []byte) bool {
			return major == wire.Uint && n>>(8*size) == 0 || major == wire.Bytes && n == size
		}
	case g.skip(".cbor"):
		inner := g.simple()
		control = func(_ wire.Major, _ uint64, content []byte) bool { return matchesAll(inner, itemsOf(content)) }
	default:
		return m
	}
	return one(func(item []byte) bool { return matchesAll(m, [][]byte{item}) && control(headOf(item)) })
}

func (g *grammar) number(token string) uint64 {
	n, err := strconv.ParseUint(token, 10, 64)
	require.NoError(g.t, err)
	return n
}

func (g *grammar) simple() matcher {
	switch token := g.next(); {
	case token == "(":
		return g.group(")")
	case token == "[":
		return container(wire.Array, g.group("]"))
	case token == "{":
		return container(wire.Map, g.group("}"))
	case token[0] == '#':
		tag, inner := g.number(token[3:]), g.simple()
		return one(func(item []byte) bool {
			major, n, content := headOf(item)
			return major == wire.Tag && n == tag && matchesAll(inner, itemsOf(content))
		})
	case token[0] == '"':
		return literal(wire.AppendText(nil, strings.Trim(token, `"`)))
	case token[0] >= '0' && token[0] <= '9':
		return literal(wire.AppendUint(nil, g.number(token)))
	default:
		return func(items [][]byte) ([][]byte, bool) {
			require.Contains(g.t, g.rules, token)
			return g.rules[token](items)
		}
	}
}

// group takes a map for its keys and values in turn, as the docs fix their order.
func (g *grammar) group(end string) matcher {
	if g.skip(end) {
		return func(items [][]byte) ([][]byte, bool) { return items, true }
	}
	least, many := 1, false
	switch {
	case g.skip("?"):
		least = 0
	case g.skip("*"):
		least, many = 0, true
	case g.skip("+"):
		many = true
	}
	if isLabel := g.tokens[1] == ":" && g.tokens[0][0] != '"'; isLabel {
		g.tokens = g.tokens[2:]
	}
	entry := g.choice()
	if g.skip(":") || g.skip("=>") {
		entry = both(entry, g.choice())
	}
	g.skip(",")
	return both(repeated(entry, least, many), g.group(end))
}

func repeated(m matcher, least int, many bool) matcher {
	return func(items [][]byte) ([][]byte, bool) {
		n := 0
		for ; n == 0 || many; n++ {
			rest, ok := m(items)
			if !ok {
				break
			}
			items = rest
		}
		return items, n >= least
	}
}

func both(first, second matcher) matcher {
	return func(items [][]byte) ([][]byte, bool) {
		if rest, ok := first(items); ok {
			return second(rest)
		}
		return nil, false
	}
}

func either(first, second matcher) matcher {
	return func(items [][]byte) ([][]byte, bool) {
		if rest, ok := first(items); ok {
			return rest, true
		}
		return second(items)
	}
}

func one(fits func(item []byte) bool) matcher {
	return func(items [][]byte) ([][]byte, bool) {
		if len(items) == 0 || !fits(items[0]) {
			return nil, false
		}
		return items[1:], true
	}
}

func literal(encoded []byte) matcher {
	return one(func(item []byte) bool { return string(item) == string(encoded) })
}

func ofMajor(major wire.Major) matcher {
	return one(func(item []byte) bool { return wire.Major(item[0]>>5) == major })
}

func container(want wire.Major, inner matcher) matcher {
	return one(func(item []byte) bool {
		major, _, content := headOf(item)
		return major == want && matchesAll(inner, itemsOf(content))
	})
}

func matchesAll(m matcher, items [][]byte) bool {
	rest, ok := m(items)
	return ok && len(rest) == 0
}

func headOf(item []byte) (major wire.Major, n uint64, content []byte) {
	r := wire.NewReader(item)
	major, n = r.Head()
	return major, n, r.Rest()
}

// itemsOf splits a CBOR sequence, up to its first fault.
func itemsOf(data []byte) (items [][]byte) {
	r := wire.NewReader(data)
	for item := r.Item(); r.Err() == nil; item = r.Item() {
		items = append(items, item)
	}
	return items
}
