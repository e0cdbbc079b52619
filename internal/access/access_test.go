package access

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/golang-jwt/jwt/v5"
	"go.uber.org/zap"

	"github.com/roomrelay/roomrelay/internal/api"
	"github.com/roomrelay/roomrelay/internal/limit"
)

const secret = "a secret of at least thirty-two characters"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sign(method jwt.SigningMethod, key crypto.PrivateKey, id string, change func(*jwt.RegisteredClaims)) string {
	claims := &jwt.RegisteredClaims{Subject: "player", Audience: []string{"game"}, ExpiresAt: jwt.NewNumericDate(time.Now().Add(time.Hour))}
	if change != nil {
		change(claims)
	}
	token := jwt.NewWithClaims(method, claims)
	token.Header["kid"] = id
	return must(token.SignedString(key))
}

// wantVerdict checks a token for the app "game". An empty code means that it passes.
func wantVerdict(t *testing.T, tokens *Tokens, token string, want api.Code) {
	t.Helper()
	r := httptest.NewRequest(http.MethodPost, "/", nil)
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	pid, verified, err := (&Policy{config: Config{Tokens: tokens}}).Identify(r, "game", "")
	refusal, refused := errors.AsType[*api.Error](err)
	if refused && refusal.Code != want || !refused && (want != "" || pid != "player" || !verified) {
		t.Errorf("got %q and %v, want the code %q", pid, err, want)
	}
}

func TestEachBadTokenHasItsOwnCode(t *testing.T) {
	tokens := must(NewTokens([]string{"another " + secret, secret}, nil))
	hs256 := func(change func(*jwt.RegisteredClaims)) string {
		return sign(jwt.SigningMethodHS256, []byte(secret), "", change)
	}
	for token, want := range map[string]api.Code{
		hs256(nil): "",
		"":         api.CodeTokenMissing,
		"a.b.c":    api.CodeTokenInvalid,
		sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil):                   api.CodeTokenUnsigned,
		sign(jwt.SigningMethodHS256, []byte("a guess"), "", nil):                                 api.CodeTokenSignature,
		sign(jwt.SigningMethodHS512, []byte(secret), "", nil):                                    api.CodeTokenSignature,
		hs256(func(c *jwt.RegisteredClaims) { c.ExpiresAt.Time = time.Now().Add(-time.Minute) }): api.CodeTokenExpired,
		hs256(func(c *jwt.RegisteredClaims) { c.ExpiresAt = nil }):                               api.CodeTokenInvalid,
		hs256(func(c *jwt.RegisteredClaims) { c.Subject = "" }):                                  api.CodeTokenInvalid,
		hs256(func(c *jwt.RegisteredClaims) { c.Audience = []string{"another game"} }):           api.CodeTokenAudience,
		hs256(func(c *jwt.RegisteredClaims) { c.Audience = nil }):                                api.CodeTokenAudience,
	} {
		wantVerdict(t, tokens, token, want)
	}
}

// keyServer is a JWKS URL, which is down while it has no keys.
type keyServer struct {
	mu      sync.Mutex
	keys    []jose.JSONWebKey
	fetches int
}

func (s *keyServer) publish(keys map[string]crypto.Signer) (fetches int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = nil
	for id, key := range keys {
		s.keys = append(s.keys, jose.JSONWebKey{KeyID: id, Key: key.Public()})
	}
	return s.fetches
}

func (s *keyServer) RoundTrip(*http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fetches++; s.keys == nil {
		return nil, errors.New("connection refused")
	}
	w := httptest.NewRecorder()
	err := json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: s.keys})
	return w.Result(), err
}

func TestAKeySetFollowsItsURLAndOutlastsAnOutage(t *testing.T) {
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	edKey := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	synctest.Test(t, func(t *testing.T) {
		server, set := new(keyServer), must(NewKeySet("https://keys.example.com", zap.NewNop()))
		set.client.Transport = server
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go set.Run(ctx)
		tokens := must(NewTokens(nil, set))
		rs256, es256, eddsa := sign(jwt.SigningMethodRS256, rsaKey, "r", nil), sign(jwt.SigningMethodES256, ecKey, "e", nil), sign(jwt.SigningMethodEdDSA, edKey, "d", nil)
		wantVerdict(t, tokens, rs256, api.CodeUnavailable)

		server.publish(map[string]crypto.Signer{"r": rsaKey, "e": ecKey})
		time.Sleep(keyRest + time.Second)
		wantVerdict(t, tokens, rs256, "")
		wantVerdict(t, tokens, es256, "")
		wantVerdict(t, tokens, sign(jwt.SigningMethodPS256, rsaKey, "r", nil), api.CodeTokenSignature)
		wantVerdict(t, tokens, sign(jwt.SigningMethodHS256, must(x509.MarshalPKIXPublicKey(rsaKey.Public())), "r", nil), api.CodeTokenSignature)
		for range 100 {
			wantVerdict(t, tokens, eddsa, api.CodeTokenSignature)
		}
		if fetches := server.publish(map[string]crypto.Signer{"d": edKey}); fetches != 2 {
			t.Errorf("the URL was fetched %d times", fetches)
		}
		time.Sleep(keyRest + time.Second)
		wantVerdict(t, tokens, eddsa, "")
		wantVerdict(t, tokens, rs256, api.CodeTokenSignature)

		before := server.publish(nil)
		time.Sleep(6 * keyRefresh)
		if wantVerdict(t, tokens, eddsa, ""); server.publish(nil) < before+3 {
			t.Error("no fetch failed")
		}
	})
}

func TestARequestCountsAgainstTheLastAddressThatIsNotATrustedProxy(t *testing.T) {
	p := &Policy{config: Config{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}}
	for _, c := range []struct{ from, forwarded, want string }{
		{"192.0.2.1:1", "198.51.100.1", "192.0.2.1"},
		{"10.0.0.1:1", "203.0.113.9, 198.51.100.1:443, 10.0.0.2", "198.51.100.1"},
		{"10.0.0.1:1", "127.0.0.1", "127.0.0.1"},
		{"10.0.0.1:1", "nonsense", "10.0.0.1"},
		{"[2001:db8::1]:1", "", "2001:db8::ffff"},
		{"127.0.0.1:1", "198.51.100.1", "127.0.0.1"},
		{"127.0.0.1:1", "", ""},
	} {
		r := &http.Request{RemoteAddr: c.from, Header: http.Header{}}
		if c.forwarded != "" {
			r.Header.Set("X-Forwarded-For", c.forwarded)
		}
		want, _ := netip.ParseAddr(c.want)
		if got := p.Source(r); got != limit.SourceOf(want) || got.Exempt() != (c.want == "") {
			t.Errorf("%+v counts against %v", c, netip.Prefix(got))
		}
	}
}
