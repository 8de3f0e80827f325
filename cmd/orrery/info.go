package main

import (
	"cmp"
	"flag"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/orrery/orrery/internal/deltafile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/valuejson"
)

func init() {
	commands["info"] = command{"FILE", "summarise the header, components, tags and resources",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).info }}
}

func (t *tool) info(operands []string) error {
	return t.withRecording(operands[0], func(r *deltafile.Recording) error {
		f := r.File
		survey, err := r.Survey()
		if err != nil {
			return err
		}
		overview, err := overviewRows(r, survey)
		if err != nil {
			return err
		}
		tags := [][]any{{"tag", "entities"}}
		for _, tag := range f.Tags {
			tags = append(tags, []any{tag.Name, len(tag.Entities)})
		}
		resources := [][]any{{"resource", "version", "bytes", "shape"}}
		for _, r := range f.Resources {
			resources = append(resources, []any{r.Title(), r.Version, len(r.Data), r.Shape})
		}
		return t.print(strings.TrimSuffix(table(overview)+table(componentRows(f))+table(tags)+table(resources)+table(usageRows(survey)), "\n"))
	})
}

func overviewRows(r *deltafile.Recording, survey deltafile.Survey) ([][]any, error) {
	f, kind := r.File, "snapshot"
	if f.Partial {
		kind = "prefab"
	} else if r.Records > 0 {
		kind = "recording"
	}
	if f.Compressed {
		kind += ", compressed"
	}
	rows := [][]any{
		{"kind", kind}, {"format", f.Format}, {"tick", f.Tick},
		{"entities", f.Len()}, {"free handles", len(f.Free)}, {"tables", len(f.Tables)},
	}
	if r.Records > 0 {
		rows = append(rows, []any{"records", r.Records}, []any{"last tick", survey.LastTick}, []any{"record format", survey.Format})
	}
	if f.Header == nil {
		return rows, nil
	}
	header, err := valuejson.Append(nil, f.Header.Shape, f.Header.Data)
	return append(rows, []any{"header", string(header)}), err
}

func componentRows(f *savefile.File) [][]any {
	entities, bytes := map[string]int{}, map[string]int{}
	for _, t := range f.Tables {
		for _, column := range t.Columns {
			entities[column.Name] += len(t.Entities)
			bytes[column.Name] += len(column.Data)
		}
	}
	rows := [][]any{{"component", "version", "entities", "bytes", "shape"}}
	for _, c := range f.Components {
		rows = append(rows, []any{c.Name, c.Version, entities[c.Name], bytes[c.Name], c.Shape})
	}
	return rows
}

// usageRows shows where the bytes of a recording's deltas go.
func usageRows(survey deltafile.Survey) [][]any {
	rows := [][]any{{"in records", "field", "bytes"}}
	for _, c := range survey.Sorted() {
		rows = append(rows, []any{cmp.Or(c.Name, "(headers, entities, tags)"), c.Field, (c.Bits + 7) / 8})
	}
	return rows
}

// table aligns the rows, or returns "" if there is only a heading.
func table(rows [][]any) string {
	if len(rows) < 2 {
		return ""
	}
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = savefile.Printable(fmt.Sprint(cell))
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t")) // a Builder never fails
	}
	_ = w.Flush()
	return text.String() + "\n"
}
