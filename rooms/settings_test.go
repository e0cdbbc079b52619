package rooms_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/roomrelay/roomrelay/idmap"
	"github.com/roomrelay/roomrelay/rooms"
)

// creation is all that goes into a new room.
type creation struct {
	rooms.Settings
	host rooms.Applicant
}

func create(change func(*creation)) (rooms.Room, error) {
	c := creation{settings(2), applicant(0)}
	change(&c)
	return rooms.New(rooms.NewCode(), c.Settings, c.host)
}

func TestEachLimitAdmitsItsValueAndNotOnePastIt(t *testing.T) {
	text := func(size int) string { return strings.Repeat("é", size/2) + strings.Repeat("x", size%2) }
	for name, set := range map[string]func(c *creation, past int){
		"fewest peers":     func(c *creation, past int) { c.MaxPeers = 1 - past },
		"most peers":       func(c *creation, past int) { c.MaxPeers = 256 + past },
		"shortest timeout": func(c *creation, past int) { c.Timeout = 2*time.Second - time.Duration(past) },
		"longest timeout":  func(c *creation, past int) { c.Timeout = 5*time.Minute + time.Duration(past) },
		"app":              func(c *creation, past int) { c.App = text(64 + past) },
		"room's version":   func(c *creation, past int) { c.GameVersion = text(64 + past) },
		"player's version": func(c *creation, past int) { c.host.GameVersion = text(64 + past) },
		"shortest PID":     func(c *creation, past int) { c.host.PID = idmap.PID(text(1 - past)) },
		"longest PID":      func(c *creation, past int) { c.host.PID = idmap.PID(text(64 + past)) },
		"shortest key":     func(c *creation, past int) { c.host.RequestKey = text(22 - past) },
		"longest key":      func(c *creation, past int) { c.host.RequestKey = text(128 + past) },
		"property name":    func(c *creation, past int) { c.Properties = map[string]string{text(64 + past): ""} },
		"property bytes":   func(c *creation, past int) { c.Properties = map[string]string{"a": text(4094 + past), "b": ""} },
		"UTF-8 in a name":  func(c *creation, past int) { c.App = "é"[past:] },
		"UTF-8 in a value": func(c *creation, past int) { c.Properties = map[string]string{"a": "é"[past:]} },
		"properties": func(c *creation, past int) {
			c.Properties = map[string]string{}
			for i := range 32 + past {
				c.Properties[fmt.Sprint(i)] = ""
			}
		},
	} {
		for past, want := range []error{nil, rooms.ErrInvalid} {
			if _, err := create(func(c *creation) { set(c, past) }); !errors.Is(err, want) {
				t.Errorf("%s, %d past the limit: %v", name, past, err)
			}
		}
	}
}

func TestARoomsIDFollowsFromItsAppPIDAndRequestKeyAlone(t *testing.T) {
	first, _ := create(func(*creation) {})
	for name, change := range map[string]func(*creation){
		"nothing": func(c *creation) { c.MaxPeers++ },
		"app":     func(c *creation) { c.App += "x" },
		"PID":     func(c *creation) { c.host.PID += "x" },
		"key":     func(c *creation) { c.host.RequestKey += "x" },
	} {
		if room, err := create(change); err != nil || (room.ID == first.ID) != (name == "nothing") {
			t.Errorf("with %s of them changed, %v becomes %v, %v", name, first.ID, room.ID, err)
		}
	}
}

func TestARoomKeepsItsOwnCopyOfItsProperties(t *testing.T) {
	properties := map[string]string{"map": "desert"}
	room, err := create(func(c *creation) { c.Properties = properties })
	if clear(properties); room.Properties["map"] != "desert" {
		t.Errorf("the room has %v, %v", room.Properties, err)
	}
}
