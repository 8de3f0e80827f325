//go:build unix

package manual

// The test does what the tutorial says, block by block:
//
//	go        writes the file that its first line names
//	diff      adds the lines with a "+" to that file
//	console   runs each line with a "$", and expects the lines below it, but for their
//	          numbers; "..." stands for any lines, and "^C" interrupts the program

import (
	"bufio"
	"go/format"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	// The tutorial's server gets any free port in place of this one.
	writtenAddress = "127.0.0.1:8080"
	anyAddress     = "127.0.0.1:0"
	// patience only bounds how long a failure takes.
	patience = time.Minute
)

var (
	anyBlock       = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	number         = regexp.MustCompile(`\d+`)
	printedAddress = regexp.MustCompile(`http://([\d.:]+)/\S*`)
)

// newcomer has a terminal, and an editor.
type newcomer struct {
	t          *testing.T
	clone, bin string
	dir        string
	running    map[string]*exec.Cmd // by the package or the tool's command
	server     string               // the address of the game
	pages      []string             // that the programs have printed
}

func TestTheTutorialWorks(t *testing.T) {
	clone, err := filepath.Abs(root)
	require.NoError(t, err)
	n := &newcomer{t: t, clone: clone, bin: t.TempDir(), dir: t.TempDir(), running: map[string]*exec.Cmd{}}
	for _, block := range anyBlock.FindAllStringSubmatch(read(t, ".md")[tutorial], -1) {
		switch kind, text := block[1], block[2]; kind {
		case "go":
			n.write(text)
		case "diff":
			n.patch(text)
		case "console":
			for _, session := range strings.Split("\n"+strings.TrimSpace(text), "\n$ ")[1:] {
				lines := strings.Split(session, "\n")
				n.enter(strings.Fields(lines[0]), lines[1:])
			}
		default:
			t.Fatalf("nothing checks a block of %q", kind)
		}
	}

	require.GreaterOrEqual(t, len(n.pages), 2)
	inspector, viewer := n.pages[len(n.pages)-2], n.pages[len(n.pages)-1]
	assert.Contains(t, n.ask("GET", inspector+"api/entities?where=plant.Name=cactus", ""), `"total":1,`)
	n.ask("PUT", inspector+"api/watch?id=0v1", "")
	n.ask("PUT", inspector+"api/component?id=0v1&name=water&field=Drops", "50")
	n.await(inspector+"api/history?id=0v1&name=water", `"system":"grow"`)
	n.await(viewer+"api/changes?from=r0", `\"Name\":\"tulip\"`)
}

func (n *newcomer) pathIn(block string) (path, rest string) {
	first, rest, _ := strings.Cut(block, "\n")
	name, ok := strings.CutPrefix(first, "// ")
	require.True(n.t, ok, "the first line names no file:\n%s", block)
	return filepath.Join(n.dir, name), rest
}

func (n *newcomer) write(block string) {
	path, _ := n.pathIn(block)
	n.save(path, block)
}

func (n *newcomer) save(path, code string) {
	formatted, err := format.Source([]byte(code))
	require.NoError(n.t, err, path)
	assert.Equal(n.t, string(formatted), code, "%s is not as gofmt has it", path)
	require.NoError(n.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(n.t, os.WriteFile(path, []byte(strings.ReplaceAll(code, writtenAddress, anyAddress)), 0o600))
}

func (n *newcomer) patch(block string) {
	path, lines := n.pathIn(block)
	var before, after strings.Builder
	for line := range strings.Lines(lines) {
		after.WriteString(line[1:])
		if line[0] != '+' {
			before.WriteString(line[1:])
		}
	}
	code, err := os.ReadFile(path)
	require.NoError(n.t, err)
	require.Equal(n.t, 1, strings.Count(string(code), before.String()), "the place of this change:\n%s", block)
	n.save(path, strings.Replace(string(code), before.String(), after.String(), 1))
}

func (n *newcomer) enter(words, expected []string) {
	switch {
	case words[0] == "mkdir":
		require.NoError(n.t, os.Mkdir(filepath.Join(n.dir, words[1]), 0o700))
	case words[0] == "cd":
		n.dir = filepath.Join(n.dir, words[1])
		sums, err := os.ReadFile(filepath.Join(n.clone, "go.sum")) // so that the go command need ask no server
		require.NoError(n.t, err)
		require.NoError(n.t, os.WriteFile(filepath.Join(n.dir, "go.sum"), sums, 0o600))
	case words[0] == "orrery":
		n.start(words[1], filepath.Join(n.bin, "orrery"), words[1:], expected)
	case words[1] == "run": // the go command would not pass an interrupt on
		binary := filepath.Join(n.bin, "program"+filepath.Base(words[2]))
		n.pointAtTheServer(words[2])
		n.goCommand("build", "-ldflags=-s -w", "-o", binary, words[2])
		n.start(words[2], binary, words[3:], expected)
	case slices.Contains(words, "install"): // which takes no GOBIN for another GOARCH
		at := slices.Index(words, "install")
		n.goCommand(slices.Concat(words[1:at], []string{"build", "-ldflags=-s -w", "-o", n.bin}, words[at+1:])...)
	default:
		require.Equal(n.t, "go", words[0])
		n.goCommand(words[1:]...)
	}
}

// pointAtTheServer gives a program other than the server the port that the server has.
func (n *newcomer) pointAtTheServer(pkg string) {
	if pkg == "." {
		return
	}
	path := filepath.Join(n.dir, pkg, "main.go")
	code, err := os.ReadFile(path)
	require.NoError(n.t, err)
	n.save(path, strings.ReplaceAll(string(code), anyAddress, n.server))
}

func (n *newcomer) goCommand(args ...string) {
	for i := range args {
		args[i] = strings.Replace(args[i], "../orrery", n.clone, 1)
	}
	command := exec.CommandContext(n.t.Context(), "go", args...)
	command.Dir = n.dir
	output, err := command.CombinedOutput()
	require.NoError(n.t, err, "go %v: %s", args, output)
}

// start runs a program until it is interrupted, is started again, or the test ends.
func (n *newcomer) start(name, binary string, args, expected []string) {
	n.interrupt(name)
	output, input, err := os.Pipe()
	require.NoError(n.t, err)
	p := exec.Command(binary, args...)
	p.Dir, p.Stdout, p.Stderr = n.dir, input, input
	require.NoError(n.t, p.Start())
	require.NoError(n.t, input.Close())
	n.running[name] = p
	n.t.Cleanup(func() {
		_ = p.Process.Kill() // it may have ended
		_ = p.Wait()
		_ = output.Close()
	})

	require.NoError(n.t, output.SetReadDeadline(time.Now().Add(patience)))
	lines, skipping := bufio.NewScanner(output), false
	for _, want := range expected {
		switch want {
		case "^C":
			n.interrupt(name)
		case "...":
			skipping = true
		default:
			n.notePage(name, n.expect(lines, want, skipping))
			skipping = false
		}
	}
}

func (n *newcomer) expect(lines *bufio.Scanner, want string, skipping bool) string {
	for {
		require.True(n.t, lines.Scan(), "the program did not print %q: %v", want, lines.Err())
		if number.ReplaceAllString(lines.Text(), "0") == number.ReplaceAllString(want, "0") {
			return lines.Text()
		}
		require.True(n.t, skipping, "the program printed %q, and the tutorial has %q", lines.Text(), want)
	}
}

func (n *newcomer) notePage(name, line string) {
	match := printedAddress.FindStringSubmatch(line)
	if match == nil {
		return
	}
	n.pages = append(n.pages, match[0])
	if name == "." {
		n.server = match[1]
	}
}

func (n *newcomer) interrupt(name string) {
	if p := n.running[name]; p != nil {
		delete(n.running, name)
		require.NoError(n.t, p.Process.Signal(os.Interrupt))
		require.NoError(n.t, p.Wait())
	}
}

func (n *newcomer) ask(method, url, body string) string {
	request, err := http.NewRequestWithContext(n.t.Context(), method, url, strings.NewReader(body))
	require.NoError(n.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(n.t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(n.t, err)
	require.Equal(n.t, http.StatusOK, response.StatusCode, string(reply))
	return string(reply)
}

func (n *newcomer) await(url, text string) {
	for deadline := time.Now().Add(patience); !strings.Contains(n.ask("GET", url, ""), text); time.Sleep(20 * time.Millisecond) {
		require.True(n.t, time.Now().Before(deadline), "%s does not have %s", url, text)
	}
}
