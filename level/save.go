package level

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/internal/wire"
)

// Selection says which entities to write. Several add up, and with none every shared
// entity is written.
type Selection struct {
	entities []entity.ID
	root     entity.ID
}

// Only selects those entities.
func Only(entities ...entity.ID) Selection { return Selection{entities: slices.Clone(entities)} }

// Tree selects root, without its parent, and its descendants. That makes a prefab.
func Tree(root entity.ID) Selection { return Selection{[]entity.ID{root}, root} }

// Write writes entities as a level, or nothing if any of them cannot be written. Equal
// entities give equal text, whatever their handles.
//
// It needs the group to itself: an entity without a [Name] is given a random one, which
// it keeps. A reference to a dead entity is written as "none". One to a living entity that
// is not written needs that entity's lasting id, and is otherwise [ErrName].
func Write(w io.Writer, g *group.Group, selections ...Selection) error {
	entries, err := entriesOf(g, selections)
	if err == nil {
		_, err = w.Write(fileText(entries, nil))
	}
	return public(err)
}

// SaveFile is [Write] to a path, as safely as snapshot.SaveFile. It keeps the comments of
// the file that is there, each above the entity or component that it was about.
func SaveFile(path string, g *group.Group, selections ...Selection) error {
	entries, err := entriesOf(g, selections)
	if err != nil {
		return public(err)
	}
	return public(update(path, entries, func(text []byte) error {
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(text)
			return err
		})
	}))
}

// SaveFolder is [SaveFile] with a file for each entity, so that no two additions ever
// conflict in a merge. It writes only those that have changed, each whole or not at all,
// and then deletes the folder's other files that end in ".entity.json".
func SaveFolder(path string, g *group.Group, selections ...Selection) error {
	entries, err := entriesOf(g, selections)
	if err == nil {
		err = saveFolder(path, entries)
	}
	return public(err)
}

func saveFolder(folder string, entries []node) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	files := map[string][]node{}
	for _, entry := range entries {
		name := fileNameFor(entry.name)
		files[name] = append(files[name], entry)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(folder, name)
		if err := update(path, files[name], func(text []byte) error { return replace(path, text) }); err != nil {
			return err
		}
	}
	present, err := os.ReadDir(folder)
	for _, file := range present {
		if isEntityFile(file) && files[file.Name()] == nil {
			err = errors.Join(err, os.Remove(filepath.Join(folder, file.Name())))
		}
	}
	return err
}

// replace does not sync, which for thousands of files would take minutes.
func replace(path string, text []byte) error {
	part := path + ".part"
	defer func() { _ = os.Remove(part) }()
	if err := os.WriteFile(part, text, 0o666); err != nil {
		return err
	}
	return os.Rename(part, path)
}

// fileNameFor returns a name that every file system and go:embed take. The checksum tells
// apart the names that differ in case or in other letters. Parts go with their instance.
func fileNameFor(name string) string {
	name, _, _ = strings.Cut(name, "/")
	isOther := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(name), isOther), "-")
	return fmt.Sprintf("%.60s+%08x%s", stem, wire.Checksum(0, []byte(name)), entityFileEnding)
}

// update writes a file, unless it is as it should be.
func update(path string, entries []node, write func([]byte) error) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text := fileText(entries, commentsIn(old))
	if bytes.Equal(text, bytes.ReplaceAll(old, []byte("\r\n"), []byte("\n"))) {
		return nil
	}
	return write(text)
}

func entriesOf(g *group.Group, selections []Selection) ([]node, error) {
	editor := editorOf(g, "write a level")
	var entities []entity.ID
	orphans := map[entity.ID]bool{}
	for _, s := range selections {
		entities = append(append(entities, s.entities...), g.Descendants(s.root)...)
		orphans[s.root] = true
	}
	if len(selections) == 0 {
		for index := range editor.record.Entities.Generations.Shared {
			entities = append(entities, editor.record.Entities.Occupant(uint32(index)))
		}
		entities = slices.DeleteFunc(entities, entity.ID.IsZero)
	}
	slices.SortFunc(entities, entity.Compare)
	n, err := editor.nameAll(slices.Compact(entities))
	if err != nil {
		return nil, err
	}
	entries, err := n.describe(orphans)
	if err != nil {
		return nil, err
	}
	n.keep()
	return entries, nil
}
