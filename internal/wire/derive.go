package wire

import (
	"crypto/hkdf"
	"crypto/sha256"
)

// Derive fills out with HKDF-SHA-256. The label keeps each use of a secret
// apart from all others; the salt binds the result to its context.
func Derive(out, secret, salt []byte, label string) {
	derived, err := hkdf.Key(sha256.New, secret, salt, "roomrelay 1 "+label, len(out))
	if err != nil {
		panic(err) // Only for more than 8 KiB of output.
	}
	copy(out, derived)
}
