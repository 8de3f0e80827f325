//go:build !js

package web

import (
	"context"
	"embed"
	"net/http"

	"github.com/orrery/orrery/examples/internal/wasmpage"
)

//go:embed page
var files embed.FS

// Build compiles the client with the go command, and returns a handler of the page.
func Build(ctx context.Context) (http.Handler, error) {
	return wasmpage.Build(ctx, "github.com/orrery/orrery/examples/arena/web/client", files)
}
