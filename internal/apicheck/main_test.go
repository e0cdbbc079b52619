package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// edit replaces the first text with the second.
type edit [2]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantVerdicts(t *testing.T, source string, features func(string) []string, breaks map[edit]bool) {
	t.Helper()
	for e, want := range breaks {
		if !strings.Contains(source, e[0]) {
			t.Fatalf("the source lacks %q", e[0])
		}
		if broken := without(features(source), features(strings.Replace(source, e[0], e[1], 1))); len(broken) > 0 != want {
			t.Errorf("%q for %q breaks %q", e[1], e[0], broken)
		}
	}
}

const library = `package p
const Max = 16
var Err error
type number interface{ ~int | ~uint }
type Transport interface{ Send(to uint64, each func(n int), all ...byte) error; }
type Event struct{ Type uint8; hidden int; }
func (Event) String() string { return "" }
type ID = uint64
func Start[T number](id ID, v T) (c <-chan *Event) { return }
func helper() {}
`

func libraryFeatures(source string) ([]string, error) {
	files := token.NewFileSet()
	file := must(parser.ParseFile(files, "p.go", source, 0))
	return packageFeatures(must(new(types.Config).Check("p", files, []*ast.File{file}, nil)))
}

func TestOnlyAChangeThatCanBreakAProgramBreaksALine(t *testing.T) {
	wantVerdicts(t, library, func(source string) []string { return must(libraryFeatures(source)) }, map[edit]bool{
		{"func Start", "func start"}:          true,
		{"id ID,", "id int,"}:                 true,
		{"<-chan", "chan"}:                    true,
		{"= 16", "= 17"}:                      true,
		{"Max =", "Max int ="}:                true,
		{"var Err error", ""}:                 true,
		{"error; }", "error; Flush() }"}:      true,
		{"error; }", "error; sealed() }"}:     true,
		{"...byte", "[]byte"}:                 true,
		{"n int", "n uint"}:                   true,
		{" | ~uint", ""}:                      true,
		{"Type uint8", "Type uint16"}:         true,
		{"hidden int", "hidden []int"}:        true,
		{"(Event) String", "(*Event) String"}: true,
		{"ID = uint64", "ID uint64"}:          true,

		{"func helper", "func Helper"}:                   false,
		{"func helper", "func (*Event) Reset"}:           false,
		{"hidden int", "Channel uint8"}:                  false,
		{"to uint64, each func(n", "_ ID, f func(count"}: false,
	})
}

func TestATypeThatUsersCannotNameIsRefused(t *testing.T) {
	if _, err := libraryFeatures(library + "type secret int; var Leak map[int][]func() *secret"); err == nil || !strings.Contains(err.Error(), "p.secret") {
		t.Errorf("got %v", err)
	}
	var s speller
	s.spell(types.NewNamed(types.NewTypeName(0, types.NewPackage(module+"internal/wire", "wire"), "Frame", nil), types.Typ[types.Int], nil))
	if len(s.hidden) != 1 {
		t.Errorf("an internal type gave %q", s.hidden)
	}
}

func TestFlagsAreReadFromHelp(t *testing.T) {
	got := helpFeatures("relay", `Flags:
  -h, --help       Show help.
      --version    Show the version.

Peers
  --udp=:7777    Where peers go, unlike
                 --mesh ($RELAY_UDP).
`)
	want := []string{"--help", "--help is also -h", "--version", "--udp=VALUE", "--udp=VALUE is also $RELAY_UDP"}
	if !slices.EqualFunc(got, want, func(got, want string) bool { return got == "cmd/relay: "+want }) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAChangeThatCanBreakACallerBreaksARoute(t *testing.T) {
	features := func(source string) []string {
		return specFeatures(must(openapi3.NewLoader().LoadFromData([]byte(source))))
	}
	wantVerdicts(t, string(must(os.ReadFile("../../docs/openapi.yaml"))), features, map[edit]bool{
		{"/v1/rooms/named:", "/v1/named:"}:                    true,
		{`"201": &grant`, `"200": &grant`}:                    true,
		{"name: cursor,", "name: cursor, required: true,"}:    true,
		{"required: [name]", "required: [name, pid]"}:         true,
		{"required: [rooms]", "required: []"}:                 true,
		{"next: *text", "next: *count"}:                       true,
		{"required: [rooms]", "required: [rooms, next]"}:      false,
		{"{ relay: *text,", "{ region: *text, relay: *text,"}: false,
	})
}

func TestAnUpdateRecordsAdditionsAndNeverARemoval(t *testing.T) {
	file := filepath.Join(t.TempDir(), listingFile)
	if err := os.WriteFile(file, []byte("b\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		present        string
		update, passes bool
		recorded       string
	}{
		{"b", false, true, "b\r\n"},
		{"b a", false, false, "b\r\n"},
		{"b a a", true, true, "a\nb\n"},
		{"b c", false, false, "a\nb\n"},
		{"b c", true, false, "a\nb\n"},
	} {
		err := check(io.Discard, file, strings.Fields(step.present), step.update)
		if recorded := string(must(os.ReadFile(file))); (err == nil) != step.passes || recorded != step.recorded {
			t.Errorf("%+v gave %v, and left %q", step, err, recorded)
		}
	}
}
