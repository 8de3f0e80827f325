package member_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
)

func TestABadDefinitionIsRefused(t *testing.T) {
	type hook struct{ OnClick func() }
	position := member.Define[Position]("position")
	for pattern, define := range map[string]func(){
		`is a pointer`:                  func() { member.Define[*Position]("p") },
		`int is not a component`:        func() { member.Define[int]("n") },
		`entity.ID is not a component`:  func() { member.Define[entity.ID]("e") },
		`Position is named ""`:          func() { member.Define[Position]("") },
		`valid UTF-8`:                   func() { member.DefineTag[Position]("\xff") },
		`component.*OnClick.*Transient`: func() { member.Define[hook]("hook") },
		`resource.*OnClick.*Transient`:  func() { member.DefineResource[hook]("hook") },
		`Position is defined twice`:     func() { member.NewRegistry(position, member.Define[Position]("place")) },
		`Position.*Label.*share`:        func() { member.NewRegistry(position, member.Define[Label]("position")) },
		`former name`:                   func() { member.NewRegistry(position, member.Define[Label]("label", member.Formerly("position"))) },
		`zero value`:                    func() { member.NewRegistry(member.Definition{}) },
	} {
		func() {
			defer func() { assert.Regexp(t, pattern, fmt.Sprint(recover())) }()
			define()
		}()
	}
	assert.NotPanics(t, func() {
		member.NewRegistry(position, member.DefineTag[Position]("position"), member.Define[hook]("hook", member.Transient()))
	})
}

func TestReadingALogThatWasNeverStartedPanics(t *testing.T) {
	g := group.New()
	for _, log := range []*member.Log{g.Log(), g.AddWorld("core", nil).Log()} {
		assert.False(t, log.Started())
		assert.Panics(t, func() { log.Since(0) })
		assert.Panics(t, func() { log.Sequence() })
		assert.Panics(t, log.Clear)
	}
}

func TestALogIsBoundedAndTellsAReaderThatFellBehind(t *testing.T) {
	g := group.New(group.LogLimit(3))
	g.Spawn()
	log := g.Log()
	log.Start()
	log.Start()
	born := g.SpawnN(5)

	entries, complete := log.Since(1)
	assert.False(t, complete)
	assert.Len(t, entries, 3)
	entries, complete = log.Since(2)
	assert.True(t, complete)
	assert.Equal(t, member.Entry{Sequence: 3, Change: member.Spawned, Entity: born[2]}, entries[0])

	log.Clear()
	_, complete = log.Since(4)
	assert.False(t, complete)
	g.Step()
	g.Despawn(born[0])
	entries, complete = log.Since(5)
	assert.True(t, complete)
	assert.Equal(t, []member.Entry{{Sequence: 6, Tick: 1, Change: member.Despawned, Entity: born[0]}}, entries)
}
