// Package cli is what the project's commands share: flags that are also
// environment variables, read as people type them.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"

	"github.com/alecthomas/kong"
)

// Command describes a program.
type Command struct {
	// Name may go on to a subcommand, which shares the program's variables.
	Name, Description string
	// Out takes the answers to --help and --version, after which the process exits.
	Out io.Writer
}

// Parse fills in flags, a pointer to a kong grammar, from args and from the
// variables named after the command and each flag. An empty variable counts as
// unset. Errors are one line long.
func Parse[Flags any](c Command, flags *Flags, args []string) (*kong.Context, error) {
	program, _, _ := strings.Cut(c.Name, " ")
	prefix := strings.ToUpper(program)
	tidyEnvironment(prefix + "_")
	parser, err := kong.New(flags,
		kong.Name(c.Name),
		kong.Description(c.Description),
		kong.Writers(c.Out, c.Out),
		kong.DefaultEnvars(prefix),
		kong.Vars{"version": c.Name + " " + Version()},
	)
	if err != nil {
		return nil, err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return nil, fmt.Errorf("%w (see %s --help)", err, c.Name)
	}
	return parsed, nil
}

// tidyEnvironment removes the blanks and quotes that env files leave in values.
func tidyEnvironment(prefix string) {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if value = Unquote(value); value == "" {
			_ = os.Unsetenv(name)
		} else {
			_ = os.Setenv(name, value)
		}
	}
}

// Unquote removes a byte order mark, blanks, and one pair of quotes around text.
func Unquote(text string) string {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if n := len(text); n >= 2 && text[0] == text[n-1] && (text[0] == '"' || text[0] == '\'') {
		return strings.TrimSpace(text[1 : n-1])
	}
	return text
}

// Version returns the version of the module from which the program was built.
func Version() string {
	version := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		version = info.Main.Version
	}
	return cmp.Or(version, "(devel)")
}
