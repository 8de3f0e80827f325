//go:build !js

package browsertest

import (
	"testing"

	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

// OpenSelfSigned is Open for a page of an httptest server with TLS, whose certificate nobody has signed.
func (b *Browser) OpenSelfSigned(t *testing.T, url string) *Tab {
	t.Helper()
	tab := b.Open(t, "about:blank")
	_, err := chromedp.Call(tab.ctx, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	require.NoError(t, err)
	tab.visit(url)
	return tab
}
