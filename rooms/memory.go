package rooms

import (
	"context"
	"sync"
	"time"
)

// sweepInterval spaces the scans that free expired rooms; lookups never wait
// for one.
const sweepInterval = time.Minute

// NewMemoryStore returns a store whose rooms end with the process.
func NewMemoryStore() Store {
	return &memoryStore{
		rooms:    map[ID]memoryEntry{},
		codes:    map[scopedCode]ID{},
		watchers: map[*func(Notice)]struct{}{},
		leases:   map[string]memoryLease{},
	}
}

type memoryStore struct {
	mu       sync.Mutex
	rooms    map[ID]memoryEntry
	codes    map[scopedCode]ID
	watchers map[*func(Notice)]struct{}
	leases   map[string]memoryLease
	swept    time.Time
}

type memoryEntry struct {
	room    Room
	expires time.Time
}

type memoryLease struct {
	record  []byte
	expires time.Time
}

type scopedCode struct {
	app  string
	code Code
}

func (s *memoryStore) Create(_ context.Context, room Room) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepLocked()
	if _, exists := s.loadLocked(room.ID); exists {
		return ErrExists
	}
	if _, taken := s.findLocked(room.App, room.Code); taken {
		return ErrCodeTaken
	}
	s.putLocked(room, time.Now().Add(room.Lifetime()))
	return nil
}

func (s *memoryStore) Load(_ context.Context, id ID) (Room, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok := s.loadLocked(id)
	if !ok {
		return Room{}, ErrNotFound
	}
	return entry.room, nil
}

func (s *memoryStore) Find(_ context.Context, app string, code Code) (ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, ok := s.findLocked(app, code)
	if !ok {
		return ID{}, ErrNotFound
	}
	return id, nil
}

func (s *memoryStore) Swap(_ context.Context, from uint64, room Room) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	entry, ok := s.loadLocked(room.ID)
	if !ok {
		return ErrNotFound
	}
	if entry.room.Version != from {
		return ErrConflict
	}
	if room.Closed != "" {
		entry.expires = time.Now().Add(room.Lifetime())
	}
	s.putLocked(room, entry.expires)
	return nil
}

func (s *memoryStore) Restore(_ context.Context, room Room) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if entry, _ := s.loadLocked(room.ID); entry.room.Version < room.Version {
		s.putLocked(room, time.Now().Add(room.Lifetime()))
	} else {
		s.claimLocked(entry.room)
	}
	return nil
}

func (s *memoryStore) Check(_ context.Context, checks []Check) ([]uint64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	versions := make([]uint64, len(checks))
	for i, check := range checks {
		entry, ok := s.loadLocked(check.Room.ID)
		if ok && check.Renew {
			entry.expires = time.Now().Add(entry.room.Lifetime())
			s.rooms[entry.room.ID] = entry
			s.claimLocked(entry.room)
		}
		versions[i] = entry.room.Version
	}
	return versions, nil
}

func (s *memoryStore) Watch(ctx context.Context, notify func(Notice)) {
	s.mu.Lock()
	s.watchers[&notify] = struct{}{}
	s.mu.Unlock()
	notify(Notice{})
	<-ctx.Done()
	s.mu.Lock()
	delete(s.watchers, &notify)
	s.mu.Unlock()
}

func (s *memoryStore) Lease(_ context.Context, relay string, record []byte, ttl time.Duration) ([][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	s.leases[relay] = memoryLease{record: record, expires: now.Add(ttl)}
	var records [][]byte
	for relay, lease := range s.leases {
		if now.Before(lease.expires) {
			records = append(records, lease.record)
		} else {
			delete(s.leases, relay)
		}
	}
	return records, nil
}

func (s *memoryStore) putLocked(room Room, expires time.Time) {
	s.rooms[room.ID] = memoryEntry{room: room, expires: expires}
	s.claimLocked(room)
	for notify := range s.watchers {
		(*notify)(Notice{Room: room.ID, Version: room.Version})
	}
}

// claimLocked gives an open room its code, unless another room has it.
func (s *memoryStore) claimLocked(room Room) {
	if _, taken := s.findLocked(room.App, room.Code); !taken && room.Closed == "" {
		s.codes[scopedCode{room.App, room.Code}] = room.ID
	}
}

func (s *memoryStore) loadLocked(id ID) (memoryEntry, bool) {
	entry, ok := s.rooms[id]
	if !ok || !time.Now().Before(entry.expires) {
		return memoryEntry{}, false
	}
	return entry, true
}

func (s *memoryStore) findLocked(app string, code Code) (ID, bool) {
	entry, ok := s.loadLocked(s.codes[scopedCode{app, code}])
	return entry.room.ID, ok && entry.room.Closed == "" && entry.room.Code == code
}

func (s *memoryStore) sweepLocked() {
	if time.Since(s.swept) < sweepInterval {
		return
	}
	s.swept = time.Now()
	for id := range s.rooms {
		if _, live := s.loadLocked(id); !live {
			delete(s.rooms, id)
		}
	}
	for key := range s.codes {
		if _, live := s.findLocked(key.app, key.code); !live {
			delete(s.codes, key)
		}
	}
}
