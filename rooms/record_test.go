package rooms_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/roomrelay/roomrelay/rooms"
)

// laterRecord has this release's fields, and one of a later release in the room
// and in each seat.
const laterRecord = `{
	"format": 1, "id": "1c16d645-a0c0-4fe4-9dc4-d7c8bbf77919", "code": "BCDFGH", "version": 7, "term": 1,
	"app": "", "game_version": "", "max_peers": 4, "timeout_ns": 2000000000, "next_uid": 3,
	"later": {"exact": 18446744073709551615},
	"seats": [
		{"id": "0000000000000001", "pid": "ada", "uid": 0, "incarnation": 1, "request": "a", "later": "the host's"},
		{"id": "0000000000000002", "pid": "bob", "uid": 2, "incarnation": 1, "request": "b", "later": "the client's"}
	]}`

func TestFieldsOfALaterReleaseOutliveThisOnesChanges(t *testing.T) {
	room, err := rooms.Decode([]byte(laterRecord))
	if err != nil {
		t.Fatal(err)
	}
	host, client := room.Seats[0], room.Seats[1]
	room, err = room.Arrive(host.ID, 1).Vacate(client.ID, 1, rooms.Left).Join(applicant(1))
	if err != nil {
		t.Fatal(err)
	}
	record := string(encode(t, room))
	for part, want := range map[string]int{
		`"later":{"exact":18446744073709551615}`: 1, `"later":"the host's"`: 1, `"later"`: 2,
		`"version":10`: 1, `"arrived":true`: 1, `"uid":3`: 1,
	} {
		if got := strings.Count(record, part); got != want {
			t.Errorf("%s is %d times in %s", part, got, record)
		}
	}
}

func TestADamagedRecordIsRefused(t *testing.T) {
	for _, change := range [][2]string{
		{`"format": 1`, `"format": 99`},
		{`"version": 7`, `"version": 0`},
		{`2000000000`, `0`},
		{`"uid": 0`, `"uid": 1`},
		{`"uid": 2`, `"uid": 0`},
		{`"bob"`, `"ada"`},
		{`"0000000000000002"`, `"000000000000000002"`},
	} {
		if _, err := rooms.Decode([]byte(strings.Replace(laterRecord, change[0], change[1], 1))); err == nil {
			t.Errorf("it passes with %s for %s", change[1], change[0])
		}
	}
	for size := range len(laterRecord) {
		if _, err := rooms.Decode([]byte(laterRecord[:size])); err == nil {
			t.Errorf("it passes at %d bytes", size)
		}
	}
}

func TestARecordHoldsNoRequestKey(t *testing.T) {
	if record := encode(t, roomOf(t, 2, 1)); bytes.Contains(record, []byte(applicant(1).RequestKey)) {
		t.Errorf("the record is %s", record)
	}
}

func FuzzARecordThatIsReadCanBeWrittenAndReadAgain(f *testing.F) {
	f.Add([]byte(laterRecord))
	f.Add([]byte(`{"format": 1, "version": 1, "timeout_ns": 1, "closed": "host_left", "seats": [null]}`))
	f.Fuzz(func(t *testing.T, record []byte) {
		room, err := rooms.Decode(record)
		if err != nil {
			return
		}
		if again, err := rooms.Decode(encode(t, room)); err != nil || again.Version != room.Version || len(again.Seats) != len(room.Seats) {
			t.Errorf("%+v becomes %+v, %v", room, again, err)
		}
	})
}
