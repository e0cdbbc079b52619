package main

import (
	"fmt"
	"regexp"
	"strings"
)

// secretFlag matches --password and --token in each spelling that package cli takes.
var secretFlag = regexp.MustCompile(`(?is)^\s*[-\x{2013}\x{2014}]+(password|token)([=\s]+\S.*|=)?\s*$`)

// spill is the loose words right after a secret's value. They may be the ports or the
// code, but also the rest of a secret that has blanks and no quotes.
type spill struct {
	flag  string
	words int
}

func findSpill(args []string) (s spill) {
	for i := 0; i < len(args); i++ {
		match := secretFlag.FindStringSubmatch(args[i])
		if match == nil {
			continue
		}
		if match[2] == "" {
			i++ // The value is the next argument.
		}
		for ; i+1 < len(args) && !looksLikeFlag(args[i+1]); i++ {
			s.flag, s.words = "--"+strings.ToLower(match[1]), s.words+1
		}
	}
	return s
}

func looksLikeFlag(arg string) bool {
	return strings.IndexAny(strings.TrimSpace(arg), "-\u2013\u2014") == 0 || arg == "\r"
}

// check accepts a spill only as all the words of a setting, which were read without
// an error. Otherwise its own error replaces that one, which may repeat them.
func (s spill) check(words []string, err error) error {
	if s.words > 0 && (err != nil || len(words) != s.words) {
		return fmt.Errorf("unexpected argument after %s; put quotes around a value that has blanks", s.flag)
	}
	return err
}
