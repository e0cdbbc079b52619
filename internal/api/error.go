package api

import "net/http"

// Code names the cause of a refused request, for programs.
type Code string

// The error codes.
const (
	CodeBadRequest       Code = "bad_request"
	CodeUnauthorized     Code = "unauthorized"
	CodeNotHost          Code = "not_host"
	CodeRoomNotFound     Code = "room_not_found"
	CodeNoRoute          Code = "no_such_route"
	CodeMethodNotAllowed Code = "method_not_allowed"
	CodeRoomFull         Code = "room_full"
	CodeVersionMismatch  Code = "version_mismatch"
	CodePIDInUse         Code = "pid_in_use"
	CodeSeatEnded        Code = "seat_ended"
	CodeBodyTooLarge     Code = "body_too_large"
	CodeUnavailable      Code = "unavailable"
)

// Status returns the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case CodeUnauthorized:
		return http.StatusUnauthorized
	case CodeNotHost:
		return http.StatusForbidden
	case CodeRoomNotFound, CodeNoRoute:
		return http.StatusNotFound
	case CodeMethodNotAllowed:
		return http.StatusMethodNotAllowed
	case CodeRoomFull, CodeVersionMismatch, CodePIDInUse:
		return http.StatusConflict
	case CodeSeatEnded:
		return http.StatusGone
	case CodeBodyTooLarge:
		return http.StatusRequestEntityTooLarge
	case CodeUnavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// Error is why a request was refused.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// ErrorBody is the body of every answer with a status of 400 or more.
type ErrorBody struct {
	Error *Error `json:"error"`
}
