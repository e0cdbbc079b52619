package bitpack_test

import (
	"fmt"

	"github.com/roomrelay/roomrelay/sdk/go/bitpack"
)

func Example() {
	var buf [32]byte
	w := bitpack.NewWriter(buf[:])
	w.WriteBool(true)
	w.WriteInt(87, 0, 100)
	w.WriteFloat(12.3456, -100, 100, 0.01)
	w.WriteString("ada", 15)
	packet, err := w.Finish()
	fmt.Println(w.Len(), "bits in", len(packet), "bytes", err)

	r := bitpack.NewReader(packet)
	alive, health, x, name := r.ReadBool(), r.ReadInt(0, 100), r.ReadFloat(-100, 100, 0.01), r.ReadString(15)
	fmt.Printf("%v %d %.3f %s %v\n", alive, health, x, name, r.Finish())
	// Output:
	// 51 bits in 7 bytes <nil>
	// true 87 12.350 ada <nil>
}
