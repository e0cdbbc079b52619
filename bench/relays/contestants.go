package main

import (
	"crypto/rand"
	"net/http"

	"github.com/roomrelay/roomrelay/bench/relays/load"
)

// contestant is a kind of server.
type contestant struct {
	name  string
	start func(*stage) (load.Target, error)
}

var (
	roomrelay          = &contestant{"Roomrelay", loneRelay(load.RoomrelayUDP)}
	roomrelayWebSocket = &contestant{"Roomrelay, WebSocket", loneRelay(load.RoomrelayWebSocket)}
	roomrelayMesh      = &contestant{"Roomrelay, two relays", startTwoRelays}
	coturn             = &contestant{"coturn", startCoturn}
	pion               = &contestant{"pion/turn", startPion}
	hub                = &contestant{"gorilla hub", startHub}
)

func loneRelay(protocol load.Protocol) func(*stage) (load.Target, error) {
	return func(s *stage) (load.Target, error) {
		peers, pid, err := startRelay(s)
		return load.Target{Protocol: protocol, Address: peers.address(), Processes: []int{pid}}, err
	}
}

// startTwoRelays puts every host on one relay, and every client on the other.
func startTwoRelays(s *stage) (target load.Target, err error) {
	redis := freePort()
	if _, err := s.serve(redis.taken, "redis-server", "--bind", "127.0.0.1", "--port", redis.number(), "--save", ""); err != nil {
		return target, err
	}
	secret := rand.Text() + rand.Text()
	var ports [2]port
	for i := range ports {
		var pid int
		ports[i], pid, err = startRelay(s, "--redis", "redis://"+redis.address(), "--secret", secret, "--mesh", freePort().address())
		if err != nil {
			return target, err
		}
		target.Processes = append(target.Processes, pid)
	}
	target.Protocol, target.Address = load.RoomrelayUDP, ports[0].address()
	target.HostUDP, target.ClientUDP = ports[0].address(), ports[1].address()
	return target, nil
}

// startRelay returns the port for both HTTP and UDP.
func startRelay(s *stage, flags ...string) (peers port, pid int, err error) {
	peers, admin := freePort(), freePort()
	ready := func() bool {
		answer, err := http.Get("http://" + admin.address() + "/readyz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	}
	pid, err = s.serve(ready, append([]string{
		s.file("relay"), "--http", peers.address(), "--udp", peers.address(), "--admin", admin.address(), "--log-level", "warn",
	}, flags...)...)
	return peers, pid, err
}

func startCoturn(s *stage) (load.Target, error) {
	p := freePort()
	pid, err := s.serve(p.taken, "turnserver", "-n", "--listening-ip", "127.0.0.1", "--listening-port", p.number(),
		"--relay-ip", "127.0.0.1", "--allow-loopback-peers", "--no-tcp", "--no-tls", "--no-dtls", "--no-cli",
		"--lt-cred-mech", "--user", load.TURNUser+":"+load.TURNPassword, "--realm", load.TURNRealm,
		"--relay-threads", "0", // All in one thread, which suits one core.
		"--log-file", "stdout", "--pidfile", s.file("coturn.pid"), "--userdb", s.file("coturn.db"))
	return load.Target{Protocol: load.TURN, Address: p.address(), Processes: []int{pid}}, err
}

func startPion(s *stage) (load.Target, error) {
	p := freePort()
	pid, err := s.serve(p.taken, s.file("pionturn"), p.address(), load.TURNUser, load.TURNPassword, load.TURNRealm)
	return load.Target{Protocol: load.TURN, Address: p.address(), Processes: []int{pid}}, err
}

func startHub(s *stage) (load.Target, error) {
	p := freePort()
	pid, err := s.serve(p.taken, s.file("hub"), p.address())
	return load.Target{Protocol: load.Hub, Address: p.address(), Processes: []int{pid}}, err
}
