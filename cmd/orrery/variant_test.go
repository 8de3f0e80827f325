package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const variantsPath = "../../snapshot/testdata/format2.orrery"

func TestVariantsAreShownAndEdited(t *testing.T) {
	assert.Regexp(t, `format +2\n(?s:.*)\{Root variant\{countdown \*\{Left int32\}; follow`, succeed(t, "", "info", variantsPath))
	dumped := succeed(t, "", "dump", variantsPath)
	require.Equal(t, contentOf(t, variantsPath), succeed(t, dumped, "pack", "-"))

	edited := edit(t, dumped, `{"Left":3}`, `{"Left":4}`, `{"say":"héllo"}`, `"countdown"`)
	assert.Equal(t, `~ 1v1 plan.Root.sequence.Steps[0].countdown.Left: 3 -> 4
+ 1v1 plan.Root.sequence.Steps[5].countdown: {"Left":0}
- 1v1 plan.Root.sequence.Steps[5].say: "héllo"
`, orrery(succeed(t, edited, "pack", "-"), "diff", variantsPath, "-").stdout)

	assert.Contains(t, orrery(edit(t, dumped, `{"halt":{}}`, `{"stop":{}}`), "pack", "-").stderr,
		`Steps[4]: there is no case "stop"; the cases are countdown, follow, halt,`)
	assert.Contains(t, orrery(edit(t, dumped, `{"halt":{}}`, `{}`), "pack", "-").stderr, `a variant is written {"name of its case": value}`)
}
