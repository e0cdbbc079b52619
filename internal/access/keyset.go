package access

import (
	"context"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"go.uber.org/zap"

	"github.com/roomrelay/roomrelay/internal/tasks"
)

const (
	// keyRefresh is how long a withdrawn key goes on working.
	keyRefresh = 5 * time.Minute
	// keyRest spaces the fetches that tokens with unknown key IDs can cause.
	keyRest = 10 * time.Second
	// keyTimeout is within the time for which a client waits for its first try.
	keyTimeout = 2500 * time.Millisecond
	// maxKeySet holds hundreds of keys.
	maxKeySet = 256 << 10
	// minRSABits is what RFC 7518 requires.
	minRSABits = 2048
)

var errNoKeys = errors.New("the relay has not been able to fetch its token keys; its log says why")

// KeySet is the public keys at a JWKS URL. It keeps the last ones for as long as
// the URL fails, and is safe for concurrent use.
type KeySet struct {
	url    string
	client *http.Client
	log    *zap.Logger
	wanted chan struct{}

	mu   sync.Mutex
	keys []jose.JSONWebKey
	// fetched is closed when the next fetch ends; it is nil while the set rests.
	fetched chan struct{}
}

// NewKeySet returns a set that is empty until it is Run.
func NewKeySet(rawURL string, log *zap.Logger) (*KeySet, error) {
	u, err := url.Parse(rawURL)
	if err != nil || !trustworthy(u) {
		return nil, errors.New("the JWKS URL must start with https://, or with http:// on loopback")
	}
	client := &http.Client{
		Timeout:   keyTimeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(r *http.Request, via []*http.Request) error {
			if !trustworthy(r.URL) || len(via) > 3 {
				return errors.New("it redirects too often, or away from https")
			}
			return nil
		},
	}
	return &KeySet{url: rawURL, client: client, log: log, wanted: make(chan struct{}, 1), fetched: make(chan struct{})}, nil
}

func trustworthy(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && (u.Hostname() == "localhost" || ip.IsLoopback())
}

// Run keeps the keys current until ctx ends.
func (s *KeySet) Run(ctx context.Context) {
	for {
		keys, err := s.fetch(ctx)
		if err != nil && ctx.Err() == nil {
			s.log.Warn("cannot fetch the token keys; the last ones stay in use", zap.Error(err))
		}
		s.mu.Lock()
		if err == nil {
			s.keys = keys
		}
		close(s.fetched)
		s.fetched = nil
		s.mu.Unlock()
		if !tasks.Sleep(ctx, keyRest) {
			return
		}
		s.mu.Lock()
		s.fetched = make(chan struct{})
		s.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-s.wanted:
		case <-time.After(keyRefresh):
		}
	}
}

func (s *KeySet) fetch(ctx context.Context) (keys []jose.JSONWebKey, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // The URL may hold a secret.
	}
	defer response.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if response.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(response.Body, maxKeySet)).Decode(&set) != nil {
		return nil, fmt.Errorf("the answer, with status %d, is not a key set", response.StatusCode)
	}
	for _, raw := range set.Keys {
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) != nil || key.Use == "enc" {
			continue
		}
		if algorithm := algorithmOf(key); algorithm != "" && (key.Algorithm == "" || key.Algorithm == algorithm) {
			key.Algorithm = algorithm
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("the key set has no RS256, ES256 or EdDSA key")
	}
	return keys, nil
}

func algorithmOf(key jose.JSONWebKey) string {
	switch public := key.Key.(type) {
	case *rsa.PublicKey:
		if public.N.BitLen() >= minRSABits {
			return jwt.SigningMethodRS256.Alg()
		}
	case *ecdsa.PublicKey:
		if public.Curve == elliptic.P256() {
			return jwt.SigningMethodES256.Alg()
		}
	case ed25519.PublicKey:
		return jwt.SigningMethodEdDSA.Alg()
	}
	return ""
}

// find returns the keys that may have signed a token. If there is none it fetches
// the set again, unless that has just been done.
func (s *KeySet) find(ctx context.Context, id, algorithm string) ([]jwt.VerificationKey, error) {
	found, fetched, err := s.lookUp(id, algorithm)
	if len(found) > 0 || fetched == nil {
		return found, err
	}
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	select {
	case <-ctx.Done():
	case <-fetched:
	}
	found, _, err = s.lookUp(id, algorithm)
	return found, err
}

func (s *KeySet) lookUp(id, algorithm string) (found []jwt.VerificationKey, fetched <-chan struct{}, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, key := range s.keys {
		if key.Algorithm == algorithm && (id == "" || id == key.KeyID) {
			found = append(found, key.Key)
		}
	}
	if len(s.keys) == 0 {
		err = errNoKeys
	}
	return found, s.fetched, err
}
