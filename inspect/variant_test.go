package inspect_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/snapshot"
)

type (
	urge  any
	idle  struct{}
	chase struct {
		Prey  entity.ID
		Speed int32
	}
	brain struct{ State urge }
)

func newWolfGame(opts ...inspect.Option) *game {
	g := newGame(opts...)
	g.Register(member.Define[brain]("brain", member.Variant[urge](member.Case[idle]("idle"), member.Case[*chase]("chase"))))
	group.Set(g.Group, g.hero, brain{&chase{g.rival, 2}})
	return g
}

func TestAVariantIsShownWithItsCaseAndEdited(t *testing.T) {
	const shown = `"value":{"State":{"chase":{"Prey":"2v1","Speed":2}}},"exact":true,"variants":true,"links":{"2v1":true}`
	g := newWolfGame(inspect.AllowEdits())
	var file bytes.Buffer
	require.NoError(t, snapshot.Save(&file, g.Group))
	saved, err := inspect.ForSnapshot(&file, snapshot.Limits{})
	require.NoError(t, err)
	a := g.run(t)
	assert.Contains(t, a.must("GET entity?id=0v1", ""), shown)
	assert.Contains(t, api{t, saved}.must("GET entity?id=0v1", ""), shown)

	a.must("PUT component?id=0v1&name=brain&field=State&field=chase&field=Speed", "5")
	assert.Equal(t, brain{&chase{g.rival, 5}}, valueOf[brain](g))
	a.must("PUT component?id=0v1&name=brain&field=State", `"idle"`)
	assert.Equal(t, brain{idle{}}, valueOf[brain](g))
	assert.Contains(t, a.refused(http.StatusUnprocessableEntity, "PUT component?id=0v1&name=brain", `{"State": {"flee": {}}}`), "the cases are chase, idle")
}
