package idmap

import "fmt"

// Map pairs PIDs with UIDs, one to one. Its zero value is empty and ready.
// It is not safe for concurrent use.
type Map struct {
	uids map[PID]UID
	pids map[UID]PID
}

// Add pairs pid with uid. It changes nothing, and fails, if either is already
// paired with something else.
func (m *Map) Add(pid PID, uid UID) error {
	if other, ok := m.uids[pid]; ok && other != uid {
		return fmt.Errorf("PID %q already has UID %d", pid, other)
	}
	if other, ok := m.pids[uid]; ok && other != pid {
		return fmt.Errorf("UID %d already belongs to PID %q", uid, other)
	}
	if m.uids == nil {
		m.uids, m.pids = map[PID]UID{}, map[UID]PID{}
	}
	m.uids[pid], m.pids[uid] = uid, pid
	return nil
}

// PIDOf returns the PID paired with uid.
func (m *Map) PIDOf(uid UID) (PID, bool) {
	pid, ok := m.pids[uid]
	return pid, ok
}

// UIDOf returns the UID paired with pid.
func (m *Map) UIDOf(pid PID) (UID, bool) {
	uid, ok := m.uids[pid]
	return uid, ok
}
