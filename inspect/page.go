package inspect

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var pageFiles embed.FS

// The policy allows no inline script or style, no other origin, and through
// Trusted Types no way at all to turn a string into markup.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// contentTypes does not rely on package mime, which on Windows asks the registry.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

func servePageFile(w http.ResponseWriter, r *http.Request, name string) error {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		return refuse(http.StatusMethodNotAllowed, "the page takes GET")
	}
	data, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		return refuse(http.StatusNotFound, "the page has no file %.80q", name)
	}
	write(w, http.StatusOK, contentTypes[path.Ext(name)], data)
	return nil
}
