package rpc

import (
	"errors"
	"fmt"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// The causes of a [Fault], for errors.Is. The first three also end a request whose
// recipient met them.
var (
	ErrUnknownName = errors.New("no handler has that name")
	ErrBadPayload  = errors.New("the payload cannot be read")
	ErrPanicked    = errors.New("the handler panicked")
	ErrNotAllowed  = errors.New("the host does not pass that call on")
)

// What a request can come to, besides those and a [RemoteError].
var (
	ErrPending      = errors.New("the reply has not come yet")
	ErrTimeout      = errors.New("no reply came in time")
	ErrDisconnected = errors.New("the link ended before the reply came")
)

// RemoteError is the text of the error that a request's handler returned, up to 1 KiB.
type RemoteError string

func (e RemoteError) Error() string { return string(e) }

// Fault is a message that could not be acted on. It ends nothing.
type Fault struct {
	From netcode.UID
	// Name is the call's, as the sender gave it, or empty if that was unreadable.
	Name string
	Err  error
}

func (f Fault) Error() string { return fmt.Sprintf("rpc %q from UID %d: %v", f.Name, f.From, f.Err) }

func (f Fault) Unwrap() error { return f.Err }
