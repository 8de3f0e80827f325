//go:build !js

package cluster_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/inspect"
)

func TestTheInspectorTellsAHandOverFromADeath(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	z := newSite(t).zone("z", cluster.ZoneConfig{}, func(s *setup) {
		s.plugins = append(s.plugins, inspect.Plugin(mux, "/", inspect.Timeout(patience)))
	})
	var hero entity.ID
	z.do(func() { hero = z.spawnHero("hero") })
	ask := func(method, route string) string {
		request, reply := httptest.NewRequest(method, "http://localhost/api/"+route+"?id="+hero.String(), nil), httptest.NewRecorder()
		request.RemoteAddr = "127.0.0.1:1"
		mux.ServeHTTP(reply, request)
		require.Equal(t, http.StatusOK, reply.Code, reply.Body.String())
		return reply.Body.String()
	}
	ask(http.MethodPut, "watch")
	z.do(func() { z.move("hero", "y", "") })
	z.do(func() {}) // the request could be answered in the frame of the move, before it is made
	assert.Contains(t, ask(http.MethodGet, "history"), `"system":"cluster/hand-over","change":"despawned"`)
}
