// Command pionturn is pion's TURN server with its defaults, as a yardstick. Its
// arguments are an address, a user, a password and a realm.
package main

import (
	"log"
	"net"
	"os"

	"github.com/pion/turn/v5"
)

func main() {
	address, user, password, realm := os.Args[1], os.Args[2], os.Args[3], os.Args[4]
	conn, err := net.ListenPacket("udp4", address)
	if err != nil {
		log.Fatal(err)
	}
	// All hosts share this socket, and the default buffer loses their bursts.
	_ = conn.(*net.UDPConn).SetReadBuffer(4 << 20)
	key := turn.GenerateAuthKey(user, realm, password)
	_, err = turn.NewServer(turn.ServerConfig{
		Realm:       realm,
		AuthHandler: func(r *turn.RequestAttributes) (string, []byte, bool) { return user, key, r.Username == user },
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn:            conn,
			RelayAddressGenerator: &turn.RelayAddressGeneratorStatic{RelayAddress: net.IPv4(127, 0, 0, 1), Address: "127.0.0.1"},
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	select {}
}
