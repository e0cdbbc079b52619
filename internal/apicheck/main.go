// Command apicheck holds the project to the promises in api.txt: its exported Go
// names, its programs' flags and its HTTP API, one feature to a line. A line that
// no longer holds is an incompatible change. Run it in the module's root.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const listingFile = "api.txt"

func main() {
	update := flag.Bool("update", false, "add what is new to "+listingFile)
	flag.Parse()
	present, err := presentFeatures()
	if err == nil {
		err = check(os.Stdout, listingFile, present, *update)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func presentFeatures() (all []string, err error) {
	for _, list := range []func() ([]string, error){goFeatures, flagFeatures, httpFeatures} {
		features, err := list()
		if err != nil {
			return nil, err
		}
		all = append(all, features...)
	}
	return all, nil
}

// check fails unless the file lists just what is present. An update only ever adds.
func check(out io.Writer, file string, present []string, update bool) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(promised) == 0 && !update {
		return fmt.Errorf("%s is empty", file)
	}
	broken, added := without(promised, present), without(present, promised)
	for _, feature := range broken {
		fmt.Fprintln(out, "-", feature)
	}
	for _, feature := range added {
		fmt.Fprintln(out, "+", feature)
	}
	switch {
	case len(broken) > 0:
		return fmt.Errorf("%s promises the lines marked -, and they no longer hold; see CONTRIBUTING.md", file)
	case update:
		return os.WriteFile(file, []byte(strings.Join(without(present, nil), "\n")+"\n"), 0o666)
	case len(added) > 0:
		return fmt.Errorf("the lines marked + are compatible, but nothing guards them until make api-update adds them to %s", file)
	}
	return nil
}

// without returns, in order and once each, the lines that are not among others.
func without(lines, others []string) []string {
	others = slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(lines))), func(line string) bool {
		_, found := slices.BinarySearch(others, line)
		return found
	})
}

// runGo returns the standard output of the go command.
func runGo(args ...string) (string, error) {
	output, err := exec.Command("go", args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, failed.Stderr)
	}
	return string(output), err
}
