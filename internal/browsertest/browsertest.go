//go:build !js

// Package browsertest drives pages in headless Chromium, for tests. Every step
// waits for a condition and never for a time, so a slow machine only makes it slow.
package browsertest

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var programs = []string{"chromium", "chromium-browser", "google-chrome", "chrome"}

// Browser is one running Chromium.
type Browser struct {
	ctx context.Context
	// Downloads is the directory that downloaded files go to.
	Downloads string
	idle      chan context.Context // windows that tests have finished with; a new one costs more than most tests
}

// Start runs Chromium until the end of the test. If there is none on PATH it
// skips the test, or fails it if the environment variable CI is set.
func Start(t *testing.T) *Browser {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(find(t)),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-site-isolation-trials", true), // these two spare a process for each page
		chromedp.Flag("disable-features", "Translate,BlinkGenPropertyTrees,BackForwardCache,ProactivelySwapBrowsingInstance,"+
			"SpareRendererForSitePerProcess,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton"),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		chromedp.WSURLReadTimeout(patience),
	})
	b := &Browser{Downloads: t.TempDir(), idle: make(chan context.Context, 8)}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	ctx, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	b.ctx = ctx
	require.NoError(t, chromedp.Do(ctx), "starting Chromium")
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: b.Downloads})
	require.NoError(t, err)
	return b
}

func find(t *testing.T) string {
	t.Helper()
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatalf("CI is set, but none of %v is on PATH", programs)
	}
	t.Skipf("this test needs a browser, and none of %v is on PATH", programs)
	return ""
}
