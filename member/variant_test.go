package member_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/member"
)

type (
	effect  interface{ apply() }
	burn    struct{ Damage int32 }
	heal    struct{}
	script  struct{ Run func() }
	potion  struct{ Effect effect }
	caption struct{ Text fmt.Stringer }
)

func (burn) apply()   {}
func (*heal) apply()  {}
func (script) apply() {}

func TestAMistakeInAVariantPanicsAndNamesTheFix(t *testing.T) {
	define := func(cases ...member.VariantCase) func() {
		return func() { member.Define[potion]("potion", member.Variant[effect](cases...)) }
	}
	burns := member.Case[burn]("burn")
	for want, declare := range map[string]func(){
		"unless member.Variant declares its cases first":                        func() { member.Define[caption]("label") },
		"it is no interface":                                                    func() { member.Variant[burn]() },
		"declare the case *member_test.heal":                                    define(member.Case[heal]("heal")),
		"member_test.potion does not implement it":                              define(member.Case[potion]("potion")),
		"is itself an interface":                                                define(member.Case[effect]("effect")),
		"is a case twice":                                                       define(burns, member.Case[burn]("scald")),
		`share the present or former name "burn"`:                               define(burns, member.Case[*heal]("heal", member.Formerly("burn"))),
		`share the present or former name "heal"`:                               define(member.Case[*heal]("heal"), member.DropCase("heal")),
		`a case is named ""`:                                                    define(member.Case[burn]("")),
		"field Effect.script.Run: a func() would":                               define(member.Case[script]("script")),
		`case "burn" of member_test.effect: member_test.burn has no field Harm`: define(member.Case[burn]("burn", member.Default("Harm", 1))),
		"cannot be transient":                                                   func() { member.Case[burn]("burn", member.Transient()) },
		"hold pointers or interfaces":                                           func() { member.DefineResource[map[effect]bool]("seen", member.Variant[effect](burns)) },
	} {
		func() {
			defer func() { assert.Contains(t, fmt.Sprint(recover()), want) }()
			declare()
		}()
	}
}
