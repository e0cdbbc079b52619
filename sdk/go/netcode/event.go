package netcode

import "fmt"

// Event is something that happened to a peer.
type Event struct {
	Type EventType
	// ClientID and PID are the other peer, or for Closed this one.
	ClientID UID
	PID      PID
	// Payload is valid until the next event is taken. It is a message for Data,
	// and the host's parting words if the Reason is Kicked.
	Payload  []byte
	Delivery Delivery
	Channel  uint8
	// Reason is set for Disconnect and Closed.
	Reason Reason
}

// EventType says what an event is.
type EventType uint8

const (
	// Nothing means that no event is waiting.
	Nothing EventType = iota
	// Data carries a message.
	Data
	// Connect means that messages can flow to and from a peer.
	Connect
	// Disconnect follows a peer's last Data.
	Disconnect
	// RoomChanged means that Peer.Room has something new.
	RoomChanged
	// HostChanged names the new host by its former UID.
	HostChanged
	// Closed is the last event.
	Closed
)

// String returns the constant's name.
func (t EventType) String() string {
	return nameOf(t, "EventType", "Nothing", "Data", "Connect", "Disconnect", "RoomChanged", "HostChanged", "Closed")
}

// Reason says why a link or a peer has ended.
type Reason uint8

const (
	// NoReason is the Reason of all other events.
	NoReason Reason = iota
	// Left means that this peer or the client chose to leave.
	Left
	// Kicked means that the host disconnected the client.
	Kicked
	// TimedOut means that one side was silent for the room's timeout.
	TimedOut
	// Replaced means that another process has taken over the seat.
	Replaced
	// HostLeft means that the host has gone.
	HostLeft
	// RoomClosed means that the room was ended in another way.
	RoomClosed
	// RelayLost means that no relay could be reached for the room's timeout, or
	// that the room's only relay has stopped.
	RelayLost
)

// String returns the constant's name.
func (r Reason) String() string {
	return nameOf(r, "Reason", "NoReason", "Left", "Kicked", "TimedOut", "Replaced", "HostLeft", "RoomClosed", "RelayLost")
}

func nameOf[T ~uint8](value T, typeName string, names ...string) string {
	if int(value) < len(names) {
		return names[value]
	}
	return fmt.Sprintf("%s(%d)", typeName, uint8(value))
}
