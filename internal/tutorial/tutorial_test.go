package tutorial

import (
	"fmt"
	"go/format"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/roomrelay/roomrelay/internal/rig"
	"github.com/roomrelay/roomrelay/transport"
)

var (
	listing = regexp.MustCompile("(?s)Save \\w+ as `(\\w+\\.go)`[^\n]*\n\n```go\n(.*?)```")
	setUp   = regexp.MustCompile(`(?m)^go (mod (?:init|edit) .*)$`)
)

// follow makes the page's module in an empty folder, tests it, and returns its program.
func follow(t *testing.T) (program string) {
	root, err := filepath.Abs("../..")
	rig.Must(t, err)
	text, err := os.ReadFile(filepath.Join(root, "docs", "sdk.md"))
	rig.Must(t, err)
	page, folder := string(text), t.TempDir()
	runGo := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		// With the clone's sums, -mod=mod does what "go mod tidy" does, and needs no network.
		cmd.Dir, cmd.Env = folder, append(os.Environ(), "GOFLAGS=-mod=mod -buildvcs=false", "GOPROXY=off", "GOWORK=off")
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, output)
		}
		return string(output)
	}
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	rig.Must(t, err)
	for _, command := range setUp.FindAllStringSubmatch(page, -1) {
		args := strings.Fields(command[1])
		args[len(args)-1] = strings.ReplaceAll(args[len(args)-1], "PATH_TO_THE_CLONE", root)
		runGo(args...)
	}
	rig.Must(t, os.WriteFile(filepath.Join(folder, "go.sum"), sums, 0o644))

	listings := listing.FindAllStringSubmatch(page, -1)
	if len(listings) != strings.Count(page, "```go") {
		t.Fatal("the page has Go code that it does not say to save")
	}
	for _, l := range listings {
		if formatted, err := format.Source([]byte(l[2])); err != nil || string(formatted) != l[2] {
			t.Fatalf("%s is not as gofmt has it: %v", l[1], err)
		}
		rig.Must(t, os.WriteFile(filepath.Join(folder, l[1]), []byte(l[2]), 0o644))
	}
	if output := runGo("test", "-v", "-vet=off"); !strings.Contains(output, "--- PASS") {
		t.Fatalf("no test ran:\n%s", output)
	}
	program = filepath.Join(folder, "race.exe")
	runGo("build", "-o", program)
	return program
}

func TestThePageLeadsFromAnEmptyFolderToARunningGame(t *testing.T) {
	program := follow(t)
	_, port := rig.Listen(t, "127.0.0.1", transport.UDPOptions{})
	play := func(args ...string) (*rig.Process, io.WriteCloser) {
		cmd := exec.Command(program, append([]string{"--url", "127.0.0.1:" + port}, args...)...)
		keyboard, err := cmd.StdinPipe()
		rig.Must(t, err)
		return rig.Start(t, cmd), keyboard
	}
	first, firstKeys := play("first")
	second, secondKeys := play("second", first.AwaitOutput(`code is (\w{6})`))
	second.AwaitOutput(`"second" is in`)

	fmt.Fprint(secondKeys, "hello\n\n\n\n")
	first.AwaitOutput(`"second" says "hello"`)
	first.AwaitOutput(`\|===> +\| "second"`)
	fmt.Fprintln(firstKeys)
	second.AwaitOutput(`\|=> +\| "first"`)

	firstKeys.Close()
	second.AwaitOutput(`"first" is out`)
	fmt.Fprint(secondKeys, strings.Repeat("\n", 17))
	second.AwaitOutput(`"second" wins`)
}
