package modeltest

import (
	"cmp"
	"reflect"
	"strconv"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/handle"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
)

// The components differ in size and in the pointers that they hold.
type (
	word   struct{ V uint64 }
	pair   struct{ V, Twice uint64 }
	text   struct{ Digits string }
	empty  struct{}
	short  struct{ V uint16 }
	boxed  struct{ V *uint64 }
	odd    struct{ V [3]uint8 }
	list   struct{ V []uint64 }
	late   struct{ V uint32 }
	unused struct{ V uint64 }
)

const hierarchy = "orrery.hierarchy"

var worlds = []string{hierarchy, "core", "ui", "game", "late", "aside"}

// Kinds of "game" are registered by their first write, and "late" is added on the way.
// No query names the kind of "aside", so it may change during any loop.
var (
	words = describe("word", "core", func(v uint64) word { return word{v} }, func(c word) uint64 { return c.V })
	pairs = describe("pair", "core", func(v uint64) pair { return pair{v, 2 * v} }, func(c pair) uint64 { return c.Twice - c.V })
	texts = describe("a_text", "core",
		func(v uint64) text { return text{strconv.FormatUint(v, 10)} },
		func(c text) uint64 { v, _ := strconv.ParseUint(c.Digits, 10, 64); return v })
	empties = describe("empty", "core", func(uint64) empty { return empty{} }, func(empty) uint64 { return 0 })
	shorts  = describe("short", "ui", func(v uint64) short { return short{uint16(v)} }, func(c short) uint64 { return uint64(c.V) })
	boxes   = describe("boxed", "ui", func(v uint64) boxed { return boxed{&v} }, func(c boxed) uint64 { return *c.V })
	odds    = describe("odd", "game", func(v uint64) odd { return odd{[3]uint8{2: uint8(v)}} }, func(c odd) uint64 { return uint64(c.V[2]) })
	lists   = describe("z_list", "game", func(v uint64) list { return list{[]uint64{v}} }, func(c list) uint64 { return c.V[0] })
	lates   = describe("late", "late", func(v uint64) late { return late{uint32(v)} }, func(c late) uint64 { return uint64(c.V) })
	parents = describe("orrery.child_of", hierarchy,
		func(v uint64) group.ChildOf { return group.ChildOf{Parent: handle.FromBits(v)} },
		func(c group.ChildOf) uint64 { return handle.Bits(c.Parent) })
	asides = describe("unused", "aside", func(v uint64) unused { return unused{v} }, func(c unused) uint64 { return c.V })

	queried = []*kind{words.kind, pairs.kind, texts.kind, empties.kind, shorts.kind, boxes.kind, odds.kind, lists.kind, lates.kind, parents.kind}
	kinds   = append(queried[:len(queried):len(queried)], asides.kind)
)

// kind is a component type with its values mapped to numbers.
type kind struct {
	name, lazyName, world string
	define                func() member.Definition
	value                 func(uint64) any
	fit                   func(uint64) uint64 // the number that comes back
	direct, keyed         func(*group.Group) access
	queueSet              func(*group.Commands, entity.ID, uint64)
	queueRemove           func(*group.Commands, entity.ID)
	setAll                func(join.Query, uint64) int
	removeAll             func(join.Query) int
	watch                 func(*group.Group, func(call)) []func()
	index                 func(*group.Group) func(uint64) []entity.ID

	with, without, changed, added, whereEven, orderBy join.Filter
}

type access struct {
	get      func(entity.ID) (uint64, bool)
	has      func(entity.ID) bool
	set, mut func(entity.ID, uint64) bool
	remove   func(entity.ID) bool
}

type typed[T any] struct {
	*kind
	from func(uint64) T
	to   func(T) uint64
}

// residue is the key of orderings and indices; it gives many ties.
func residue(v uint64) uint64 { return v % 5 }

func describe[T any](name, world string, from func(uint64) T, to func(T) uint64) typed[T] {
	t := reflect.TypeFor[T]()
	k := typed[T]{from: from, to: to}
	k.kind = &kind{
		name: name, lazyName: t.PkgPath() + "." + t.Name(), world: world,
		define:      func() member.Definition { return member.Define[T](name) },
		value:       func(v uint64) any { return from(v) },
		fit:         func(v uint64) uint64 { return to(from(v)) },
		direct:      k.byFunction,
		keyed:       k.byKey,
		queueSet:    func(c *group.Commands, e entity.ID, v uint64) { group.QueueSet(c, e, from(v)) },
		queueRemove: group.QueueRemove[T],
		setAll:      func(q join.Query, v uint64) int { return join.Set(q, from(v)) },
		removeAll:   join.Remove[T],
		watch: func(g *group.Group, note func(call)) []func() {
			as := func(what string) func(entity.ID, T) {
				return func(e entity.ID, v T) { note(call{what, name, e, to(v)}) }
			}
			return []func(){group.OnAdd(g, as("add")), group.OnSet(g, as("set")), group.OnRemove(g, as("remove"))}
		},
		index: func(g *group.Group) func(uint64) []entity.ID {
			return group.NewIndex(g, func(v T) uint64 { return residue(to(v)) }).Find
		},
		with: join.With[T](), without: join.Without[T](), changed: join.Changed[T](), added: join.Added[T](),
		whereEven: join.Where(func(v T) bool { return to(v)%2 == 0 }),
		orderBy:   join.OrderBy(func(a, b T) int { return cmp.Compare(residue(to(a)), residue(to(b))) }),
	}
	return k
}

func (k typed[T]) byFunction(g *group.Group) access {
	return access{
		get:    func(e entity.ID) (uint64, bool) { return k.number(group.Get[T](g, e)) },
		has:    func(e entity.ID) bool { return group.Has[T](g, e) },
		set:    func(e entity.ID, v uint64) bool { return group.Set(g, e, k.from(v)) },
		mut:    func(e entity.ID, v uint64) bool { return k.store(group.Mut[T](g, e), v) },
		remove: func(e entity.ID) bool { return group.Remove[T](g, e) },
	}
}

func (k typed[T]) byKey(g *group.Group) access {
	key := group.KeyOf[T](g)
	return access{
		get:    func(e entity.ID) (uint64, bool) { return k.number(key.Get(e)) },
		has:    key.Has,
		set:    func(e entity.ID, v uint64) bool { return key.Set(e, k.from(v)) },
		mut:    func(e entity.ID, v uint64) bool { return k.store(key.Mut(e), v) },
		remove: key.Remove,
	}
}

func (k typed[T]) number(v T, ok bool) (uint64, bool) {
	if !ok {
		return 0, false
	}
	return k.to(v), true
}

func (k typed[T]) store(p *T, v uint64) bool {
	if p != nil {
		*p = k.from(v)
	}
	return p != nil
}

// bundleKind is a bundle type whose fields all take one number.
type bundleKind struct {
	kinds []*kind
	open  func(*group.Group) bundle
}

type bundle struct {
	spawn       func(local bool, v uint64) entity.ID
	spawnN      func(local bool, n int, v uint64) []entity.ID
	insert      func(entity.ID, uint64) bool
	remove      func(entity.ID) bool
	queueSpawn  func(*group.Commands, uint64)
	queueInsert func(*group.Commands, entity.ID, uint64)
}

type (
	oneWorld struct {
		Pair pair
		Word word
	}
	twoWorlds struct {
		Short short
		Word  word
		Text  text
		Empty empty
	}
	threeWorlds struct {
		Odd   odd
		Pair  pair
		Boxed boxed
		List  list
	}
)

var bundleKinds = []*bundleKind{
	describeBundle(func(v uint64) oneWorld { return oneWorld{pairs.from(v), words.from(v)} }, pairs.kind, words.kind),
	describeBundle(func(v uint64) twoWorlds { return twoWorlds{shorts.from(v), words.from(v), texts.from(v), empty{}} },
		shorts.kind, words.kind, texts.kind, empties.kind),
	describeBundle(func(v uint64) threeWorlds {
		return threeWorlds{odds.from(v), pairs.from(v), boxes.from(v), lists.from(v)}
	},
		odds.kind, pairs.kind, boxes.kind, lists.kind),
}

func describeBundle[B any](from func(uint64) B, kinds ...*kind) *bundleKind {
	return &bundleKind{kinds, func(g *group.Group) bundle {
		b := group.NewBundle[B](g)
		byLocal := map[bool]*group.Bundle[B]{false: b, true: b.Local()}
		return bundle{
			spawn:       func(local bool, v uint64) entity.ID { return byLocal[local].Spawn(from(v)) },
			spawnN:      func(local bool, n int, v uint64) []entity.ID { return byLocal[local].SpawnN(n, from(v)) },
			insert:      func(e entity.ID, v uint64) bool { return b.Insert(e, from(v)) },
			remove:      b.Remove,
			queueSpawn:  func(c *group.Commands, v uint64) { b.QueueSpawn(c, from(v)) },
			queueInsert: func(c *group.Commands, e entity.ID, v uint64) { b.QueueInsert(c, e, from(v)) },
		}
	}}
}
