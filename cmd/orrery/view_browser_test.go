//go:build !js

package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/orrery/orrery/internal/browsertest"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/journal"
)

// opener views a path, and opens the page with a fragment.
type opener func(path, fragment string) *browsertest.Tab

func TestViewInABrowser(t *testing.T) {
	browser := browsertest.Start(t)
	for name, scenario := range map[string]func(*testing.T, opener){
		"scrubs a recording":    scrubsARecording,
		"follows a journal":     followsAJournal,
		"follows a level":       followsALevel,
		"follows a new packing": followsANewPacking,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, func(path, fragment string) *browsertest.Tab {
				server := httptest.NewServer(viewOf(t, path, "", savefile.Limits{}))
				t.Cleanup(server.Close)
				return browser.Open(t, server.URL+"/"+fragment)
			})
		})
	}
}

const lifeOnShow = `.detail [data-name="life"]`

func scrubsARecording(t *testing.T, open opener) {
	path := filepath.Join(t.TempDir(), "match.orrery")
	newVillage(t, 150).record(t, path, 2)(100)
	tab := open(path, "#/entities?id=0v1")
	tab.WaitText(lifeOnShow, "900")
	tab.Drag("#scrub", 0.99, 0.5)
	tab.WaitText(lifeOnShow, "950")
	tab.Type(",,.")
	tab.WaitText(lifeOnShow, "951")
	tab.Screenshot("view-recording")

	tab.Click(`.tabs a[href^="#/changes"]`)
	tab.WaitText("main tbody tr", "^0v1changedlife.Now952951$")
	tab.Click("#pin")
	tab.Click("#at-tick")
	tab.Type("80" + kb.Enter)
	tab.WaitText("main tbody tr", "^0v1changedlife.Now951920$")
	tab.Screenshot("view-changes")
	tab.Click("#next")
	tab.WaitText("#range", "^101–")
	tab.Click("#changes-filter")
	tab.Type("0v1 life" + kb.Enter)
	tab.WaitText("#range", "^1–1 of 1$")

	tab.Reload()
	tab.WaitText("main tbody", "^0v1changedlife.Now951920$")
	tab.Click(`.detail [aria-label^="Close"]`)
	tab.Phone(375, 553)
	tab.Tap("#earliest", 0.5, 0.5)
	tab.WaitText("main tbody", "^0v1changedlife.Now9511000$")
	assert.Equal(t, "375", tab.Eval("document.documentElement.scrollWidth"))
	tab.Screenshot("view-phone")
}

func followsAJournal(t *testing.T, open opener) {
	folder := t.TempDir()
	_, play := newVillage(t, 5).keep(t, folder, journal.Config{})
	play(10)
	tab := open(folder, "#/entities?id=0v1")
	tab.WaitText(lifeOnShow, "990")
	play(10)
	tab.WaitText(lifeOnShow, "980")

	tab.Click("#earliest")
	held := tab.WaitText(lifeOnShow, "999|1000")
	play(10)
	tab.WaitText("#last-tick", "^30$")
	tab.WaitText(lifeOnShow, held)
	tab.Click("#latest")
	tab.WaitText(lifeOnShow, "970")
}

func followsALevel(t *testing.T, open opener) {
	path := filepath.Join(copyOfLevels(t), "keep.json")
	text := contentOf(t, path)
	tab := open(path, "#/entities?id=1v1")
	tab.Click(`.detail [data-name="(references)"] a`)
	tab.WaitText(".detail", "Caves à vin")

	writeFile(t, path, edit(t, text, `"Caves à vin"`, `<b>Caves`))
	tab.WaitText("#file-problem", "last version that could be read: keep.json:8: ")
	tab.Screenshot("view-level")
	writeFile(t, path, edit(t, text, "Caves à vin", "<b>Crypt"))
	tab.WaitText(".detail", "<b>Crypt")
	tab.WaitText("#file-problem", "^undefined$")
}

func followsANewPacking(t *testing.T, open opener) {
	path := filepath.Join(t.TempDir(), "level.orrery")
	pack := func(points string) {
		succeed(t, `{"components": {"life": {"shape": "int32"}}, "entities": [{"components": {"life": `+points+`}}]}`, "pack", "-", "-o", path)
	}
	pack("111")
	tab := open(path, "#/entities?id=0v1")
	tab.WaitText(lifeOnShow, "111")
	pack("222")
	tab.Reload()
	assert.Contains(t, tab.WaitText(lifeOnShow, `\d{3}`), "222")
	pack("333")
	tab.WaitText(lifeOnShow, "333")
}
