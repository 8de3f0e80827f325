//go:build !js

// Package wasmpage serves an example's page together with its Go client.
package wasmpage

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const policy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src data:; " +
	"connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"

// Build compiles a package to WebAssembly with the go command. The handler serves it as
// client.wasm, its loader as wasm_exec.js, and the directory "page" of files.
func Build(ctx context.Context, clientPackage string, files fs.FS) (http.Handler, error) {
	client, loader, err := compile(ctx, clientPackage)
	if err != nil {
		return nil, fmt.Errorf("cannot build the browser's client, which needs the go command on PATH and Orrery's source, "+
			"either where this program was built or around the current directory: %w", err)
	}
	page, err := fs.Sub(files, "page")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /client.wasm", content(client))
	mux.Handle("GET /wasm_exec.js", content(loader))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cache-Control", "no-cache")
		mux.ServeHTTP(w, r)
	}), nil
}

func content(data []byte) http.HandlerFunc {
	built := time.Now()
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, r.URL.Path, built, bytes.NewReader(data))
	}
}

// compile returns the client, and the loader that belongs to the toolchain that built it.
func compile(ctx context.Context, clientPackage string) (client, loader []byte, err error) {
	dir, err := os.MkdirTemp("", "wasmpage")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	output := filepath.Join(dir, "client.wasm")
	if _, err := goForWasm(ctx, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", output, clientPackage); err != nil {
		return nil, nil, err
	}
	root, err := goForWasm(ctx, "env", "GOROOT")
	if err != nil {
		return nil, nil, err
	}
	if client, err = os.ReadFile(output); err != nil {
		return nil, nil, err
	}
	loader, err = os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js"))
	return client, loader, err
}

func goForWasm(ctx context.Context, args ...string) (string, error) {
	var complaints strings.Builder
	command := exec.CommandContext(ctx, "go", args...)
	command.Dir, command.Stderr = sourceDir(), &complaints
	command.Env = append(command.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	printed, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &complaints)
	}
	return strings.TrimSpace(string(printed)), nil
}

// sourceDir returns where this file was compiled, or "" if it is not there.
func sourceDir() string {
	_, file, _, _ := runtime.Caller(0)
	if _, err := os.Stat(file); err != nil {
		return ""
	}
	return filepath.Dir(file)
}
