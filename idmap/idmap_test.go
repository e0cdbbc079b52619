package idmap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/roomrelay/roomrelay/idmap"
)

func ExampleMap() {
	var ids idmap.Map
	fmt.Println(ids.Add("steam:7656", idmap.Host))
	fmt.Println(ids.PIDOf(idmap.Host))
	fmt.Println(ids.UIDOf("steam:7656"))
	// Output:
	// <nil>
	// steam:7656 true
	// 0 true
}

func TestMapStaysOneToOne(t *testing.T) {
	var ids idmap.Map
	for range 2 {
		if err := ids.Add("a", 1); err != nil {
			t.Fatal(err)
		}
	}
	if ids.Add("a", 2) == nil || ids.Add("b", 1) == nil {
		t.Error("a second pairing was accepted")
	}
	if pid, ok := ids.PIDOf(2); ok {
		t.Errorf("a refused pairing left %q behind", pid)
	}
	if uid, ok := ids.UIDOf("b"); ok {
		t.Errorf("a refused pairing left %d behind", uid)
	}
}

func TestPIDIsOneToSixtyFourBytesOfUTF8(t *testing.T) {
	for pid, valid := range map[string]bool{
		"":                      false,
		"\xff":                  false,
		"x":                     true,
		strings.Repeat("é", 32): true,
		strings.Repeat("x", 65): false,
	} {
		if err := idmap.PID(pid).Validate(); (err == nil) != valid {
			t.Errorf("Validate(%q) = %v", pid, err)
		}
	}
}
