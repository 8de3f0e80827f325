package inspect_test

import (
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
)

func TestEveryRequestRefusesAnUnknownParameterWithoutTheLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := api{t, newGame().inspector}
		for _, route := range []string{
			"GET overview", "GET entities", "GET entity", "GET resources", "GET events", "GET log",
			"GET systems", "GET clients", "GET snapshot", "POST pause", "POST resume", "POST step",
		} {
			assert.Contains(t, a.refused(http.StatusBadRequest, route+"?wrold=ui", ""), `"wrold"`)
		}
	})
}

func TestAStepWhoseTickDoesNotEndSaysThatItWasTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame()
		go func() {
			synctest.Wait()
			assert.True(t, g.inspector.Poll())
		}()
		assert.Contains(t, api{t, g.inspector}.refused(http.StatusGatewayTimeout, "POST step", ""), "the step was taken")
	})
}
