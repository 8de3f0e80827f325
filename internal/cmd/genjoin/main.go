// Command genjoin writes the query types of package join, one for each number
// of elements, from one template. Run it with go generate.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/format"
	"log"
	"os"
	"strings"
	"text/template"
)

//go:embed queries.go.tmpl
var source string

// arity is a number of elements.
type arity int

// Each writes pattern once for each element and joins the results. In it, $T
// stands for the element's type parameter, $v for a variable, $k for its position.
func (n arity) Each(pattern, separator string) string {
	parts := make([]string, n)
	for k := range parts {
		parts[k] = strings.NewReplacer("$T", "ABCDEFGH"[k:k+1], "$v", "abcdefgh"[k:k+1], "$k", fmt.Sprint(k)).Replace(pattern)
	}
	return strings.Join(parts, separator)
}

// List is Each with commas.
func (n arity) List(pattern string) string { return n.Each(pattern, ", ") }

func main() {
	if err := generate("queries_gen.go"); err != nil {
		log.Fatal(err)
	}
}

func generate(path string) error {
	var code bytes.Buffer
	if err := template.Must(template.New("").Parse(source)).Execute(&code, []arity{1, 2, 3, 4, 5, 6, 7, 8}); err != nil {
		return err
	}
	formatted, err := format.Source(code.Bytes())
	if err != nil {
		return err
	}
	return os.WriteFile(path, formatted, 0o644)
}
