package access

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/roomrelay/roomrelay/idmap"
	"github.com/roomrelay/roomrelay/internal/api"
)

const (
	// minTokenSecret is the size of HS256's hash, as RFC 7518 requires.
	minTokenSecret = 32
	// leeway allows for the clock of the game's backend.
	leeway = 5 * time.Second
)

var errUnsigned = errors.New("the token is not signed")

// Tokens checks the JWTs of a game's backend. A key verifies only tokens of its
// own algorithm, whatever a token says.
type Tokens struct {
	secrets []jwt.VerificationKey
	keys    *KeySet
}

// NewTokens takes HS256 secrets, a key set, or both.
func NewTokens(secrets []string, keys *KeySet) (*Tokens, error) {
	t := &Tokens{keys: keys}
	for i, secret := range secrets {
		if len(secret) < minTokenSecret {
			return nil, fmt.Errorf("JWT secret %d has %d characters, and needs at least %d", i+1, len(secret), minTokenSecret)
		}
		t.secrets = append(t.secrets, []byte(secret))
	}
	return t, nil
}

// Mint returns an HS256 token, as a game's backend would.
func Mint(secret string, pid idmap.PID, app string, lifetime time.Duration) (string, error) {
	if _, err := NewTokens([]string{secret}, nil); err != nil {
		return "", err
	}
	if err := pid.Validate(); err != nil {
		return "", err
	}
	claims := jwt.RegisteredClaims{Subject: string(pid), ExpiresAt: jwt.NewNumericDate(time.Now().Add(lifetime))}
	if app != "" {
		claims.Audience = jwt.ClaimStrings{app}
	}
	return jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(secret))
}

// Identify returns the PID of the player who makes a request, and whether a token
// vouches for it. In anonymous mode that is the claimed one, which may be empty.
func (p *Policy) Identify(r *http.Request, app string, claimed idmap.PID) (pid idmap.PID, verified bool, err error) {
	if p.config.Tokens == nil {
		return claimed, false, nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", false, refuse(api.CodeTokenMissing, `this relay needs a token, as the header "Authorization: Bearer TOKEN"`)
	}
	var claims jwt.RegisteredClaims
	keys := func(t *jwt.Token) (any, error) { return p.config.Tokens.keysFor(r, t) }
	if _, err := jwt.ParseWithClaims(strings.TrimSpace(token), &claims, keys, jwt.WithExpirationRequired(), jwt.WithLeeway(leeway)); err != nil {
		return "", false, explainToken(err)
	}
	switch {
	case slices.Contains(claims.Audience, app):
	case app == "" && len(claims.Audience) > 0:
		return "", false, refuse(api.CodeTokenAudience, "the request names no app, which needs a token without an aud")
	case app != "":
		return "", false, refuse(api.CodeTokenAudience, "the token's aud is not the app %q", app)
	}
	pid = idmap.PID(claims.Subject)
	if err := pid.Validate(); err != nil {
		return "", false, refuse(api.CodeTokenInvalid, "the token's sub is no PID: %v", err)
	}
	if claimed != "" && claimed != pid {
		return "", false, refuse(api.CodeTokenInvalid, "the token's sub is not the PID %q", claimed)
	}
	return pid, true, nil
}

func (t *Tokens) keysFor(r *http.Request, token *jwt.Token) (set jwt.VerificationKeySet, err error) {
	switch {
	case token.Method == jwt.SigningMethodNone:
		return set, errUnsigned
	case token.Method == jwt.SigningMethodHS256:
		set.Keys = t.secrets
	case t.keys != nil:
		id, _ := token.Header["kid"].(string)
		set.Keys, err = t.keys.find(r.Context(), id, token.Method.Alg())
	}
	return set, err
}

func explainToken(err error) error {
	switch {
	case errors.Is(err, errUnsigned):
		return refuse(api.CodeTokenUnsigned, "%v", errUnsigned)
	case errors.Is(err, errNoKeys):
		return refuse(api.CodeUnavailable, "%v", errNoKeys)
	case errors.Is(err, jwt.ErrTokenUnverifiable), errors.Is(err, jwt.ErrTokenSignatureInvalid):
		return refuse(api.CodeTokenSignature, "the token is not signed with any of this relay's keys")
	case errors.Is(err, jwt.ErrTokenExpired):
		return refuse(api.CodeTokenExpired, "the token has expired")
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		return refuse(api.CodeTokenInvalid, "the token has no exp")
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		return refuse(api.CodeTokenInvalid, "the token is not valid yet")
	default:
		return refuse(api.CodeTokenInvalid, "the token is not a JWT")
	}
}
