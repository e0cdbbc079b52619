// Package rpc calls functions on other peers by name, with typed arguments.
//
// Declare each [Call] and [Request] once, where host and clients both see it. Give
// every peer an [Endpoint] before taking its first event, and hand that each event.
// Handlers run inside [Endpoint.Handle], and so on the game's goroutine. Arguments
// and replies encode to 64 KiB at most.
//
// A client reaches other clients only through the host, which passes on just the
// calls that it has allowed with [Call.PassOn]. A handler learns who made the call:
// no client can pose as another, though the host could.
//
// # Wire format
//
// A message is the version, 1, a kind, and that kind's fields. Numbers are unsigned
// varints. A name is a length and up to 64 bytes, and the body is the rest.
//
//	1 call      name, body
//	2 pass on   1 for "all but" or 0, a count of up to 256, as many UIDs, name, body
//	3 passed    the caller's UID, name, body
//	4 request   ID, name, body
//	5 reply     ID, status, body
//
// A status is 0 for success, 1 for the handler's error with its text as the body,
// 2 for an unknown name, 3 for a bad payload and 4 for a panic.
package rpc
