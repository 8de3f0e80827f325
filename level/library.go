package level

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/codec"
	"github.com/orrery/orrery/internal/jsonfile"
	"github.com/orrery/orrery/internal/jsontree"
)

// entityFileEnding marks the files that make up a level in a folder.
const entityFileEnding = ".entity.json"

// library reads the files of one level, and each of its prefabs once.
type library struct {
	read    func(file string) ([]byte, error)
	types   *vocabulary
	limits  Limits
	room    codec.Allowance
	prefabs map[string]*prefab
	reading []string // the files that are being read, the outermost first
}

// prefab is a document that entities are instances of.
type prefab struct {
	*document
	root string // the name of the entity that an instance stands for
}

func newLibrary(types *vocabulary, limits Limits, read func(string) ([]byte, error)) *library {
	return &library{read: read, types: types, limits: limits, room: codec.Allowance(limits.Memory), prefabs: map[string]*prefab{}}
}

// readFrom returns a reader of files that stops once they exceed the limit together.
func readFrom(fsys fs.FS, limit int) func(string) ([]byte, error) {
	left := limit
	return func(name string) ([]byte, error) {
		file, err := fsys.Open(name)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }()
		text, err := io.ReadAll(io.LimitReader(file, int64(left)+1))
		left -= len(text)
		if left < 0 {
			return nil, fmt.Errorf("%s: %w", name, overLimit("the files take more than Limits.Bytes, %d", limit))
		}
		return text, err
	}
}

// level returns a file, or the files of a folder as one document.
func (l *library) level(fsys fs.FS, name string) (*document, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return l.document(name)
	}
	files, err := fs.ReadDir(fsys, name)
	if err != nil {
		return nil, err
	}
	all := &document{file: name}
	for _, file := range files {
		if !isEntityFile(file) {
			continue
		}
		d, err := l.document(path.Join(name, file.Name()))
		if err != nil {
			return nil, err
		}
		if err := l.grow(all, d.bytes, d.entities); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all.entries = append(all.entries, d.entries...)
	}
	return all, nil
}

// isEntityFile passes over the hidden files that editors and macOS leave.
func isEntityFile(file fs.DirEntry) bool {
	return strings.HasSuffix(file.Name(), entityFileEnding) && !strings.HasPrefix(file.Name(), ".") && !file.IsDir()
}

func (l *library) document(file string) (*document, error) {
	text, err := l.read(file)
	if err != nil {
		return nil, err
	}
	l.reading = append(l.reading, file)
	defer func() { l.reading = l.reading[:len(l.reading)-1] }()
	d := &document{file: file, text: text, bytes: len(text)}
	root, err := jsonfile.Parse(text, &l.room)
	if err == nil {
		err = l.fill(d, root)
	}
	return d, inFile(file, explainConflict(text, err))
}

// explainConflict names the cause of a syntax error that git has left.
func explainConflict(data []byte, err error) error {
	at, ok := errors.AsType[*jsontree.Error](err)
	if !ok || !errors.Is(err, jsonfile.ErrSyntax) {
		return err
	}
	text, _ := jsonfile.Text(data)
	if lines := strings.SplitN(string(text), "\n", at.Line+1); at.Line > 0 && at.Line <= len(lines) && strings.HasPrefix(lines[at.Line-1], "<<<<<<<") {
		return &jsontree.Error{Line: at.Line, Err: errors.New("a merge has left a conflict here")}
	}
	return err
}

// count adds an entry to what a document comes to. So a file that would unfold without
// bound is refused before any of it is unfolded.
func (l *library) count(d *document, e *entry) error {
	switch p := e.prefab; {
	case e.isPart():
		return nil
	case p == nil:
		return l.grow(d, 0, 1)
	case p.nesting >= maxNesting:
		return errNesting
	default:
		d.nesting = max(d.nesting, p.nesting+1)
		return l.grow(d, p.bytes, p.entities)
	}
}

var errNesting = overLimit("prefabs nest more than %d deep", maxNesting)

func (l *library) grow(d *document, bytes, entities int) error {
	if bytes > l.limits.Bytes-d.bytes {
		return overLimit("with a prefab counted for each of its instances, the text takes more than Limits.Bytes, %d", l.limits.Bytes)
	}
	if entities > l.limits.Entities-d.entities {
		return overLimit("there are more entities than Limits.Entities, %d", l.limits.Entities)
	}
	d.bytes += bytes
	d.entities += entities
	return nil
}

func (l *library) prefabAt(at *jsontree.Value) (*prefab, error) {
	if err := expect(at, jsontree.String); err != nil {
		return nil, err
	}
	p, err := l.prefab(at.Text)
	if _, placed := errors.AsType[*Error](err); err != nil && !placed {
		return nil, at.Fail(err)
	}
	return p, err
}

func (l *library) prefab(file string) (*prefab, error) {
	file = path.Clean(file)
	if p := l.prefabs[file]; p != nil {
		return p, nil
	}
	if i := slices.Index(l.reading, file); i >= 0 {
		return nil, fmt.Errorf("the prefab contains itself: %s has %s", strings.Join(l.reading[i:], " has "), file)
	}
	if len(l.reading) > maxNesting {
		return nil, errNesting
	}
	if !fs.ValidPath(file) || strings.Contains(file, `\`) {
		return nil, fmt.Errorf(`%.200q is no path of a prefab; write it from the top of the level's file system, with "/" and without ".."`, file)
	}
	d, err := l.document(file)
	if err != nil {
		return nil, err
	}
	p := &prefab{document: d}
	if p.root, err = rootOf(d); err != nil {
		return nil, err
	}
	l.prefabs[file] = p
	return p, nil
}

// rootOf returns the one entity of a prefab that has no parent.
func rootOf(d *document) (root string, err error) {
	for _, e := range d.entries {
		if id := e.Member("id"); id != nil {
			return "", inFile(d.file, failf(id, "a prefab has no ids, as its instances would share them; give the id to an instance"))
		}
		if parent := e.Member("parent"); e.isPart() || parent != nil && parent.Kind != jsontree.Null {
			continue
		}
		if root != "" {
			return "", inFile(d.file, failf(e.Value, `a prefab has one entity without a "parent", and that is %q already`, root))
		}
		root = e.Name
	}
	if root == "" {
		return "", fmt.Errorf(`the prefab %s needs one entity without a "parent"`, d.file)
	}
	return root, nil
}

// addSources adds the text of the prefab and of those inside it, by file.
func (p *prefab) addSources(sources map[string]string) map[string]string {
	if _, known := sources[p.file]; known {
		return sources
	}
	sources[p.file] = string(p.text)
	for _, e := range p.entries {
		if e.prefab != nil {
			e.prefab.addSources(sources)
		}
	}
	return sources
}
