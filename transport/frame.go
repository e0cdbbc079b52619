package transport

import (
	"encoding/binary"
	"math/rand/v2"
)

// The parts of a frame's header, from RFC 6455, section 5.2.
const (
	finalBit       = 0x80
	maskBit        = 0x80
	maxShortLength = 125
	lengthFollows  = 126 // in 16 bits

	// maxFrame is a full datagram with opcode, long length and mask.
	maxFrame = 1 + 3 + 4 + MaxDatagram
)

// appendFrame appends a whole message, whose payload is front and then back.
func appendFrame(frames []byte, from side, opcode byte, front, back []byte) []byte {
	var masked byte
	if from == clientSide {
		masked = maskBit
	}
	size := len(front) + len(back)
	if size <= maxShortLength {
		frames = append(frames, finalBit|opcode, masked|byte(size))
	} else {
		frames = binary.BigEndian.AppendUint16(append(frames, finalBit|opcode, masked|lengthFollows), uint16(size))
	}
	if from == serverSide {
		return append(append(frames, front...), back...)
	}
	key := rand.Uint32() // from ChaCha8 with a seed from the system, so not predictable
	frames = binary.LittleEndian.AppendUint32(frames, key)
	frames = append(append(frames, front...), back...)
	mask(frames[len(frames)-size:], key)
	return frames
}

func mask(payload []byte, key uint32) {
	wide := uint64(key)<<32 | uint64(key)
	for ; len(payload) >= 8; payload = payload[8:] {
		binary.LittleEndian.PutUint64(payload, binary.LittleEndian.Uint64(payload)^wide)
	}
	for i := range payload {
		payload[i] ^= byte(wide >> (8 * i))
	}
}
