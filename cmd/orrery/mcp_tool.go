package main

import (
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// agentTool is one route of the inspector's API, as an agent sees it.
type agentTool struct {
	name, route, does string
	arguments         []argument
	needs             func(abilities) bool // nil if every inspector has it
	destructive       bool
	// send is set if there is more to do than to pass the request on.
	send func(context.Context, *bridge, apiRequest) ([]byte, error)
}

// argument is a parameter of a route, or for "value" its body.
type argument struct {
	name, kind, means string // kind is a type of JSON Schema, or "" for any
	required          bool
}

func textArgument(name, means string) argument {
	return argument{name: name, kind: "string", means: means}
}
func listArgument(name, means string) argument {
	return argument{name: name, kind: "array", means: means}
}
func numberArgument(name, means string) argument {
	return argument{name: name, kind: "integer", means: means}
}

func (a argument) needed() argument {
	a.required = true
	return a
}

func (t agentTool) describe() *mcp.Tool {
	nothing := &jsonschema.Schema{Not: &jsonschema.Schema{}}
	input := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: nothing}
	for _, a := range t.arguments {
		input.Properties[a.name] = &jsonschema.Schema{Type: a.kind, Description: a.means}
		input.PropertyOrder = append(input.PropertyOrder, a.name)
		if a.kind == "array" {
			input.Properties[a.name].Items = &jsonschema.Schema{Type: "string"}
		}
		if a.required {
			input.Required = append(input.Required, a.name)
		}
	}
	hints := &mcp.ToolAnnotations{ReadOnlyHint: strings.HasPrefix(t.route, "GET "), DestructiveHint: &t.destructive, OpenWorldHint: new(false)}
	return &mcp.Tool{Name: t.name, Description: t.does, InputSchema: input, Annotations: hints}
}

// request takes arguments that fit the tool's schema. An empty string counts as left out.
func (t agentTool) request(arguments json.RawMessage) (apiRequest, error) {
	r, given := apiRequest{route: t.route, query: url.Values{}}, map[string]json.RawMessage{}
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &given); err != nil {
			return r, err
		}
	}
	for _, a := range t.arguments {
		if raw := given[a.name]; raw != nil {
			if err := a.addTo(&r, raw); err != nil {
				return r, err
			}
		}
	}
	return r, nil
}

func (a argument) addTo(r *apiRequest, raw json.RawMessage) (err error) {
	switch a.kind {
	case "":
		r.body = raw
	case "array":
		var items []string
		err = json.Unmarshal(raw, &items)
		r.query[a.name] = items
	case "string":
		var text string
		err = json.Unmarshal(raw, &text)
		if text != "" {
			r.query.Set(a.name, text)
		}
	case "integer": // which may be written 5.0
		var number float64
		err = json.Unmarshal(raw, &number)
		r.query.Set(a.name, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return err
}
