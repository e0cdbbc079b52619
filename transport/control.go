package transport

// controlSize fits the IPv4 and the IPv6 packet-info message together (32 and
// 40 bytes): a dual-stack socket gets both with an IPv4 datagram.
const controlSize = 72

// A controlBuffer holds the control messages that carry Datagram.Local. It must
// start on a word boundary, as it does on the heap or after a pointer field.
type controlBuffer [controlSize]byte
