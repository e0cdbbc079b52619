package rpc

import (
	"slices"

	"github.com/roomrelay/roomrelay/sdk/go/netcode"
)

// Target is who a call is for. The zero value is nobody.
type Target struct {
	allBut bool
	uids   []netcode.UID
}

// Host is the room's host.
func Host() Target { return To(netcode.ServerClientID) }

// To is the given peers.
func To(uids ...netcode.UID) Target { return Target{uids: uids} }

// All is the host and every connected client, except those given. A caller that is
// among them gets its own call as the others do: later, and in the host's order.
func All(except ...netcode.UID) Target { return Target{allBut: true, uids: except} }

// Includes reports whether the target takes in a UID, connected or not.
func (t Target) Includes(uid netcode.UID) bool { return slices.Contains(t.uids, uid) != t.allBut }

func (t Target) onlyHost() bool { return !t.allBut && len(t.clients()) == 0 }

// clients returns those that t names.
func (t Target) clients() []netcode.UID {
	return slices.DeleteFunc(slices.Clone(t.uids), func(uid netcode.UID) bool { return uid == netcode.ServerClientID })
}
