package rpc

import "errors"

// Why a message is refused, as [Options.OnError] hears. Test for these with errors.Is.
// The first three also end a request whose recipient met them.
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
