package rooms

import (
	"context"
	"maps"
	"slices"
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
		claims:   map[claim]ID{},
		pointers: map[string]memoryPointer{},
		index:    memoryIndex{},
		watchers: map[*func(Notice)]struct{}{},
		leases:   map[string]memoryLease{},
	}
}

type memoryStore struct {
	mu       sync.Mutex
	rooms    map[ID]memoryEntry
	claims   map[claim]ID
	pointers map[string]memoryPointer
	index    memoryIndex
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

type memoryPointer struct {
	room    ID
	expires time.Time
}

// claim is a code or a name within an app.
type claim struct {
	app  string
	code Code
	name string
}

func claimsOf(room Room) []claim {
	if room.Closed != "" {
		return nil
	}
	claims := []claim{{app: room.App, code: room.Code}}
	if room.Name != "" {
		claims = append(claims, claim{app: room.App, name: room.Name})
	}
	return claims
}

func (s *memoryStore) Create(_ context.Context, room Room) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepLocked()
	if _, exists := s.loadLocked(room.ID); exists {
		return ErrExists
	}
	if _, taken := s.findLocked(claim{app: room.App, name: room.Name}); taken {
		return ErrNameTaken
	}
	if _, taken := s.findLocked(claim{app: room.App, code: room.Code}); taken {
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
	return s.find(claim{app: app, code: code})
}

func (s *memoryStore) FindNamed(_ context.Context, app, name string) (ID, error) {
	return s.find(claim{app: app, name: name})
}

func (s *memoryStore) find(c claim) (ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, ok := s.findLocked(c)
	if !ok {
		return ID{}, ErrNotFound
	}
	return id, nil
}

func (s *memoryStore) List(_ context.Context, query Query) (Page, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepLocked()
	return query.Collect(func(after ID, n int) (scan Scan, err error) {
		ids := s.index.scan(query, after, n)
		for _, id := range ids {
			if entry, live := s.loadLocked(id); live {
				listing, _ := entry.room.Listing()
				scan.Rooms = append(scan.Rooms, listing)
			}
		}
		if len(ids) == n {
			scan.Last = ids[n-1]
		}
		return scan, nil
	})
}

func (s *memoryStore) Point(_ context.Context, key string, from, to ID, ttl time.Duration) (ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweepLocked()
	var current ID
	if p := s.pointers[key]; time.Now().Before(p.expires) {
		current = p.room
	}
	if to == (ID{}) || current != (ID{}) && current != from {
		return current, nil
	}
	s.pointers[key] = memoryPointer{room: to, expires: time.Now().Add(ttl)}
	return to, nil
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
	s.index.replace(s.rooms[room.ID].room, room)
	s.rooms[room.ID] = memoryEntry{room: room, expires: expires}
	s.claimLocked(room)
	for notify := range s.watchers {
		(*notify)(Notice{Room: room.ID, Version: room.Version})
	}
}

// claimLocked gives an open room its code and name, unless another room has them.
func (s *memoryStore) claimLocked(room Room) {
	for _, c := range claimsOf(room) {
		if _, taken := s.findLocked(c); !taken {
			s.claims[c] = room.ID
		}
	}
}

func (s *memoryStore) loadLocked(id ID) (memoryEntry, bool) {
	entry, ok := s.rooms[id]
	if !ok || !time.Now().Before(entry.expires) {
		return memoryEntry{}, false
	}
	return entry, true
}

func (s *memoryStore) findLocked(c claim) (ID, bool) {
	entry, ok := s.loadLocked(s.claims[c])
	return entry.room.ID, ok && slices.Contains(claimsOf(entry.room), c)
}

func (s *memoryStore) sweepLocked() {
	if time.Since(s.swept) < sweepInterval {
		return
	}
	s.swept = time.Now()
	maps.DeleteFunc(s.pointers, func(_ string, p memoryPointer) bool { return p.expires.Before(s.swept) })
	for id, entry := range s.rooms {
		if _, live := s.loadLocked(id); !live {
			s.index.replace(entry.room, Room{})
			delete(s.rooms, id)
		}
	}
	for c := range s.claims {
		if _, live := s.findLocked(c); !live {
			delete(s.claims, c)
		}
	}
}
